// Package seccomp lets this process answer a program's system calls in the
// kernel's place, through seccomp user notification (Linux 5.19 or later).
package seccomp

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Install traps the calling thread's path look-ups, its ioctls of the two given
// types, and the other system calls given. The thread's future children inherit
// the trap. The caller must be locked to its thread and never unlock it.
func Install(ioctlTypes [2]byte, others ...uint32) (*Listener, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("giving up privileges: %w", err)
	}
	code := filter(ioctlTypes, others)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without WAIT_KILLABLE_RECV a signal would make the program repeat a call
	// that we have carried out. SPEC_ALLOW keeps older kernels from slowing it down.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	switch errno {
	case 0:
	case unix.EBUSY:
		return nil, errors.New("this process already runs under a seccomp supervisor, such as another roclens sim")
	default:
		return nil, fmt.Errorf("seccomp user notification (Linux 5.19 or later) is not available: %w", errno)
	}
	// Hand-overs are quicker on one CPU. Kernels before 6.6 refuse, and work without it.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return &Listener{fd: int(fd)}, nil
}

func filter(ioctlTypes [2]byte, others []uint32) []unix.SockFilter {
	// Offsets in struct seccomp_data.
	const number, arch, secondArg, fourthArg = 0, 4, 24, 40
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, k uint32, ifTrue, ifFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: k, Jt: ifTrue, Jf: ifFalse}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	trap := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}

	code := []unix.SockFilter{load(arch), skip(unix.BPF_JEQ, unix.AUDIT_ARCH_X86_64, 1, 0), allow, load(number)}
	when := func(syscall uint32, body ...unix.SockFilter) {
		code = append(append(code, skip(unix.BPF_JEQ, syscall, 0, uint8(len(body)))), body...)
	}
	when(unix.SYS_IOCTL, load(secondArg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: 0xff00},
		skip(unix.BPF_JEQ, uint32(ioctlTypes[0])<<8, 1, 0), skip(unix.BPF_JEQ, uint32(ioctlTypes[1])<<8, 0, 1), trap, allow)
	// glibc's fstat is newfstatat with an empty path.
	when(unix.SYS_NEWFSTATAT, load(fourthArg), skip(unix.BPF_JSET, unix.AT_EMPTY_PATH, 1, 0), trap, allow)
	for _, syscall := range append([]uint32{unix.SYS_OPENAT, unix.SYS_OPEN, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS}, others...) {
		when(syscall, trap)
	}
	return append(code, allow)
}
