package seccomp

import (
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Listener receives trapped system calls.
type Listener struct{ fd int }

// A Call is a trapped system call. Its thread stays blocked until Return,
// ReturnFile or Continue is called, from any goroutine.
type Call struct {
	Thread int
	Number int
	Args   [6]uint64

	id       uint64
	listener *Listener
}

func (l *Listener) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(arg))
	return errno
}

// Next waits for a call. It may return io.EOF once no process is left.
func (l *Listener) Next() (Call, error) {
	for {
		var n struct { // struct seccomp_notif
			id            uint64
			thread, flags uint32
			number, arch  uint32
			ip            uint64
			args          [6]uint64
		}
		switch errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); errno {
		case 0:
			return Call{int(n.thread), int(n.number), n.args, n.id, l}, nil
		case unix.EINTR:
		case unix.ENOENT: // the caller was killed meanwhile, and may have been the last
			state := []unix.PollFd{{Fd: int32(l.fd)}}
			if _, err := unix.Poll(state, 0); err == nil && state[0].Revents&unix.POLLHUP != 0 {
				return Call{}, io.EOF
			}
		default:
			return Call{}, errno
		}
	}
}

func (c Call) respond(errno unix.Errno, flags uint32) {
	response := struct { // struct seccomp_notif_resp
		id    uint64
		value int64
		errno int32
		flags uint32
	}{c.id, 0, -int32(errno), flags}
	for interrupted := true; interrupted; { // any other failure means that the caller was killed
		interrupted = c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) == unix.EINTR
	}
}

// Return ends the call with the given error, or with the result 0.
func (c Call) Return(errno unix.Errno) { c.respond(errno, 0) }

// Continue hands the call to the real kernel.
func (c Call) Continue() { c.respond(0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE) }

// ReturnFile ends an open call with a copy of our descriptor. The caller must be
// locked to its thread.
func (c Call) ReturnFile(fd int, openFlags uint64) {
	if _, errno := c.addFile(fd, unix.SECCOMP_ADDFD_FLAG_SEND, uint32(openFlags&unix.O_CLOEXEC)); errno != 0 {
		c.Return(errno)
	}
}

// AddFile gives the calling process a copy of our descriptor, and returns its
// number there. The caller must be locked to its thread.
func (c Call) AddFile(fd int) (int, unix.Errno) { return c.addFile(fd, 0, 0) }

func (c Call) addFile(fd int, flags, state uint32) (int, unix.Errno) {
	request := struct { // struct seccomp_notif_addfd
		id                           uint64
		flags, source, target, state uint32
	}{c.id, flags, uint32(fd), 0, state}
	// The kernel marks the call as answered before it waits for the caller to
	// take the file. A signal to us at that point would make open return 0.
	var all, previous unix.Sigset_t
	all.Val[0] = ^uint64(0)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous)
	theirs, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener.fd), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	return int(theirs), errno
}
