package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A consumer is the user's command, with all of its process group.
type consumer struct {
	pid int
	// We keep the reading end of its input too, to see how far it has come and what it has left.
	input, backlog *os.File
	written        atomic.Int64
	inputEnded     atomic.Bool
	unwritten      int64 // lines

	gone    chan struct{}
	status  unix.WaitStatus
	stopped bool // by us
}

func startConsumer(command string) (c *consumer, err error) {
	c = &consumer{gone: make(chan struct{})}
	if c.backlog, c.input, err = os.Pipe(); err != nil {
		return nil, err
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	// Standard output is the program's alone.
	c.pid, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", command},
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{c.backlog.Fd(), 2, 2}, Sys: &syscall.SysProcAttr{Setpgid: true}})
	if err == nil {
		go c.reap()
	}
	return c, err
}

func (c *consumer) reap() {
	for {
		var status unix.WaitStatus
		if pid, err := unix.Wait4(-c.pid, &status, 0, nil); pid == c.pid {
			c.status = status
		} else if errors.Is(err, unix.ECHILD) {
			break
		}
	}
	_ = c.input.SetWriteDeadline(time.Now())
	close(c.gone)
}

func (c *consumer) running() bool {
	select {
	case <-c.gone:
		return false
	default:
		return true
	}
}

// Write waits for the consumer while it runs, and counts the lines that come too late.
func (c *consumer) Write(data []byte) (int, error) {
	n, _ := c.input.Write(data)
	c.written.Add(int64(n))
	c.unwritten += int64(bytes.Count(data[n:], []byte("\n")))
	return len(data), nil
}

func (c *consumer) endInput() {
	c.input.Close()
	c.inputEnded.Store(true)
}

// A progress changes whenever the consumer reads.
type progress struct{ written, waiting int64 }

func (c *consumer) progress() progress {
	waiting, _ := unix.IoctlGetUint32(int(c.backlog.Fd()), unix.TIOCINQ)
	return progress{c.written.Load(), int64(waiting)}
}

// await lets the consumer take as long as it keeps reading, and says how it ended.
func (c *consumer) await(patience time.Duration, interrupted <-chan struct{}) string {
	for seen, since := c.progress(), time.Now(); ; {
		select {
		case <-c.gone:
			if c.status.Signaled() {
				return "was ended by " + unix.SignalName(c.status.Signal())
			}
			return fmt.Sprint("exited with ", c.status.ExitStatus())
		case <-interrupted:
			c.stop()
			return "was stopped as you asked"
		case <-time.After(50 * time.Millisecond):
			if now := c.progress(); now != seen || now.waiting == 0 && !c.inputEnded.Load() { // or it waits for us
				seen, since = now, time.Now()
			} else if time.Since(since) > patience {
				c.stop()
				return fmt.Sprintf("was stopped after %v in which it neither read nor exited (see --stream-wait)", patience)
			}
		}
	}
}

func (c *consumer) stop() {
	c.stopped = true
	_ = unix.Kill(-c.pid, unix.SIGTERM)
	select {
	case <-c.gone:
	case <-time.After(time.Second):
		_ = unix.Kill(-c.pid, unix.SIGKILL)
		_ = c.input.SetWriteDeadline(time.Now()) // in case not even that ends it
	}
}

// failed and unread are for after await and endInput.
func (c *consumer) failed() bool { return c.stopped || c.status != 0 }

func (c *consumer) unread() (lines int64) {
	left, _ := io.ReadAll(c.backlog)
	return c.unwritten + int64(bytes.Count(left, []byte("\n")))
}
