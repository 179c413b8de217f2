package proctree

import "golang.org/x/sys/unix"

// Status is how a program ended.
type Status unix.WaitStatus

// Exited returns the Status of a program that exited with the given code.
func Exited(code int) Status { return Status(code << 8) }

// Code is the exit code, or 0 if a signal ended the program.
func (s Status) Code() int { return max(0, unix.WaitStatus(s).ExitStatus()) }

// Signal is the signal that ended the program, or 0.
func (s Status) Signal() unix.Signal { return max(0, unix.WaitStatus(s).Signal()) }
