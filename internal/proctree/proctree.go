// Package proctree runs a program as a shell would have run it directly, and
// follows all of its descendants to their end.
package proctree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// A StartError says that the program could not be started.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string { return fmt.Sprintf("cannot run %s: %v", e.Program, e.Err) }
func (e *StartError) Unwrap() error { return e.Err }

// ExitCode is the code that a shell gives for the same failure.
func (e *StartError) ExitCode() int {
	if errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// A Program is an executable that was found, and its arguments.
type Program struct {
	Path string
	Args []string
}

// Find looks up argv[0] in PATH. Its error is a *StartError.
func Find(argv []string) (Program, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return Program{}, &StartError{argv[0], errors.Unwrap(err)}
	}
	return Program{path, argv}, nil
}

// A Tree is a running program and its descendants. A process can have only one.
type Tree struct {
	// Exited is closed when the program itself has ended; Status is then valid.
	Exited chan struct{}
	// Done is closed when its descendants have ended too, or when a signal has
	// told us to stop waiting for them.
	Done   chan struct{}
	Status Status

	pid int
}

var relayed = []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2}

// Start runs the program with our open files and the given environment, as a
// child of the calling thread. Its error is a *StartError.
func (p Program) Start(env []string) (*Tree, error) {
	// Orphans become our children, so that we see them end.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, &StartError{p.Args[0], err}
	}
	signals := make(chan os.Signal, len(relayed))
	for _, s := range relayed {
		if !signal.Ignored(s) { // the program must inherit what nohup has set
			signal.Notify(signals, s)
		}
	}
	pid, err := syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}})
	if err != nil {
		signal.Stop(signals)
		return nil, &StartError{p.Args[0], err}
	}
	t := &Tree{Exited: make(chan struct{}), Done: make(chan struct{}), pid: pid}
	reaped := make(chan struct{})
	go t.reap(reaped)
	go t.relay(signals, reaped)
	return t, nil
}

func (t *Tree) reap(reaped chan<- struct{}) {
	defer close(reaped)
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid == t.pid {
			t.Status = Status(status)
			close(t.Exited)
		}
	}
}

func (t *Tree) relay(signals <-chan os.Signal, reaped <-chan struct{}) {
	defer close(t.Done)
	for {
		select {
		case <-reaped:
			return
		case s := <-signals:
			select {
			case <-t.Exited:
				if s != unix.SIGUSR1 && s != unix.SIGUSR2 {
					return
				}
			default:
				if !sentByTerminal(s) {
					_ = unix.Kill(t.pid, s.(unix.Signal)) // it may just have ended
				}
			}
		}
	}
}

// sentByTerminal reports whether the program has had the signal already: a
// terminal sends Ctrl-C and Ctrl-\ to its whole foreground group.
func sentByTerminal(s os.Signal) bool {
	if s != unix.SIGINT && s != unix.SIGQUIT {
		return false
	}
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}
