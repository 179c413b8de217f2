package remote

import (
	"encoding/json"
	"errors"
	"iter"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Listener is the recorder's side.
type Listener struct {
	socket   *net.UnixListener
	requests chan Request
	wake     func()
}

// A Request has a regular File unless its Action is Stop. Whoever takes it closes the file.
type Request struct {
	Peer    *Peer
	Action  Action
	Domains string
	File    *os.File
}

// A Peer is one client.
type Peer struct{ conn *net.UnixConn }

// Listen calls wake whenever there is a new request.
func Listen(probe *os.File, wake func()) (*Listener, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(probe.Fd()), &stat); err != nil {
		return nil, err
	}
	socket, err := net.ListenUnix("unixpacket", address(stat.Ino))
	if err != nil {
		return nil, err
	}
	l := &Listener{socket, make(chan Request, 64), wake}
	go l.accept()
	return l, nil
}

func (l *Listener) accept() {
	for {
		conn, err := l.socket.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors
			time.Sleep(100 * time.Millisecond)
		case checkPeer(conn) != nil:
			_ = conn.Close()
		default:
			go l.read(&Peer{conn})
		}
	}
}

func (l *Listener) read(peer *Peer) {
	defer func() { _ = peer.conn.Close() }()
	for {
		r, ok := peer.receive()
		if !ok {
			r = Request{Peer: peer, Action: Stop}
		}
		l.requests <- r
		if l.wake(); !ok {
			return
		}
	}
}

func (p *Peer) receive() (Request, bool) {
	data, rights := make([]byte, maxMessageBytes), make([]byte, unix.CmsgSpace(4))
	n, rightsBytes, _, _, err := p.conn.ReadMsgUnix(data, rights)
	if err != nil {
		return Request{}, false
	}
	var files []*os.File
	if messages, _ := unix.ParseSocketControlMessage(rights[:rightsBytes]); len(messages) > 0 {
		fds, _ := unix.ParseUnixRights(&messages[0])
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "the trace"))
		}
	}
	var r request
	switch err := json.Unmarshal(data[:n], &r); {
	case err == nil && r.Action == Stop && len(files) == 0:
		return Request{Peer: p, Action: Stop}, true
	case err == nil && (r.Action == Start || r.Action == Dump) && len(files) == 1 && isRegular(files[0]):
		return Request{p, r.Action, r.Domains, files[0]}, true
	}
	for _, file := range files {
		_ = file.Close()
	}
	return Request{}, false
}

// isRegular is false for a pipe, which could make the recorder wait.
func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// Pending yields the requests that have come, without waiting for more.
func (l *Listener) Pending() iter.Seq[Request] {
	return func(yield func(Request) bool) {
		for len(l.requests) > 0 {
			if !yield(<-l.requests) {
				return
			}
		}
	}
}

// Close takes no more clients.
func (l *Listener) Close() { _ = l.socket.Close() }

// Answer tells the client how its request went, and whether the program has ended. A client that has gone misses it.
func (p *Peer) Answer(err error, ended bool) {
	a := answer{Ended: ended}
	if err != nil {
		a.Error = err.Error()
	}
	data, _ := json.Marshal(a) // any answer can be encoded
	_ = p.conn.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
	_, _ = p.conn.Write(data)
}
