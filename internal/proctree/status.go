package proctree

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Status is how a program ended.
type Status unix.WaitStatus

// Exited returns the Status of a program that exited with the given code.
func Exited(code int) Status { return Status(code << 8) }

// Code is the exit code, or 0 if a signal ended the program.
func (s Status) Code() int { return max(0, unix.WaitStatus(s).ExitStatus()) }

// Signal is the signal that ended the program, or 0.
func (s Status) Signal() unix.Signal { return max(0, unix.WaitStatus(s).Signal()) }

// Exit ends this process in the same way, so that our parent sees what it
// would have seen without us.
func (s Status) Exit() {
	sig := s.Signal()
	if sig == 0 {
		os.Exit(s.Code())
	}
	// Our core dump would replace the program's.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	// os/signal cannot give a signal its default action back; a zero sigaction does.
	var defaultAction [4]uint64
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, 8, 0, 0)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
	os.Exit(128 + int(sig))
}
