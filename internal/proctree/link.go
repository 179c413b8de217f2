package proctree

import (
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// An event is what our processes tell each other.
type event struct{ Kind, Value int32 }

const (
	started   = iota // the program's pid
	stopped          // by this signal
	exited           // the program's status
	finished         // the command's status; the back is about to exit
	lingering        // the same, but the back stays for the program's descendants
	release          // from the front: stop waiting for descendants
	witnessed        // from the witness: this signal
)

// A link is a socket to another of our processes. A nil link leads nowhere.
type link struct {
	socket *os.File
	pid    int
}

// front is the back's link to the front, and nil in any other process.
var front *link

// spawn starts this executable again, in our process group, and tells it by a variable where its link is.
func spawn(variable, path string, argv, env []string, files []uintptr) (*link, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// The child inherits it under its own number: the low ones may be the user's, meant for the program.
	defer func() { _ = unix.Close(pair[1]) }()
	if _, err := unix.FcntlInt(uintptr(pair[1]), unix.F_SETFD, 0); err != nil {
		return nil, err
	}
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{Env: append(env, fmt.Sprint(variable, "=", pair[1])), Files: files})
	return &link{os.NewFile(uintptr(pair[0]), variable), pid}, err
}

// inheritedLink returns the link to our parent, if spawn started us with this variable.
func inheritedLink(variable string) *link {
	var fd int
	if _, err := fmt.Sscan(os.Getenv(variable), &fd); err != nil {
		return nil
	}
	_ = os.Unsetenv(variable)
	unix.CloseOnExec(fd)
	return &link{os.NewFile(uintptr(fd), variable), unix.Getppid()}
}

// send has no error: the other process may have been killed, and we carry on without it.
func (l *link) send(e event) {
	if l != nil {
		_ = binary.Write(l.socket, binary.NativeEndian, e)
	}
}

func (l *link) receive() (e event, ok bool) {
	ok = l != nil && binary.Read(l.socket, binary.NativeEndian, &e) == nil
	return e, ok
}

// events is closed when the other process has gone.
func (l *link) events() <-chan event {
	all := make(chan event, 16)
	go func() {
		defer close(all)
		for e, ok := l.receive(); ok; e, ok = l.receive() {
			all <- e
		}
	}()
	return all
}

// wake continues our parent, which may have stopped because the program did.
func (l *link) wake() {
	if l != nil && unix.Getppid() == l.pid {
		_ = unix.Kill(l.pid, unix.SIGCONT)
	}
}
