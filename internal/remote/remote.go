// Package remote connects `attach`, `top` and `dump` to the recorder of a running program.
//
// The recorder listens on an abstract socket that is named after its probe's
// file, which every traced process has mapped. A client hands it an open file,
// and the recorder writes the trace itself, so a slow or stopped client cannot
// hold the program up. Each side talks only to its own user.
package remote

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// ProbeName is the name of the probe's memory file.
const ProbeName = "roclens-probe"

// An Action is what a client asks for.
type Action string

// The actions. A client that hangs up has asked to Stop.
const (
	Start Action = "start" // into a file, ending the client's last one at once
	Stop  Action = "stop"
	Dump  Action = "dump" // the flight recorder, into a file
)

type request struct {
	Action  Action
	Domains string
}

type answer struct {
	Error string
	Ended bool // the program has
}

const maxMessageBytes = 8 << 10

func address(probeInode uint64) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixpacket", Name: fmt.Sprintf("@roclens/%d", probeInode)}
}

var errOtherUser = errors.New("only the user who started it may attach")

func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	if controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); controlErr != nil {
		return controlErr
	}
	if err == nil && int(peer.Uid) != os.Geteuid() {
		return errOtherUser
	}
	return err
}
