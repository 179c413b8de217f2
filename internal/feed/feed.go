// Package feed sends a trace, as it is recorded, to a command of the user's as JSON lines.
//
// The recorder does none of this work and never waits for it while the program runs. A process of its own, the
// feeder, follows the trace file, which is so the only queue between the two, and is the parent of the command.
package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// DefaultPatience is long enough for a command to work through what it has buffered.
const DefaultPatience = 10 * time.Second

const (
	feederVariable = "ROCLENS_FEEDER"
	traceVariable  = "ROCLENS_TRACE"
)

// What the recorder tells the feeder. That answers once, at its end, with a line for the user, which may be empty.
const (
	traceIsWhole byte = iota
	stopWaiting
)

// A Feed is the recorder's link to the feeder.
type Feed struct{ link *os.File }

// Start starts the feeder on a trace file that is open for writing. Once that is whole, the command is ended if it
// neither reads nor exits for as long as patience. The command's output goes to our standard error.
func Start(command string, file *os.File, path string, patience time.Duration) (*Feed, error) {
	reading, err := os.Open(fmt.Sprint("/proc/self/fd/", file.Fd()))
	if err != nil {
		return nil, err
	}
	defer reading.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "feeder"), os.NewFile(uintptr(pair[1]), "recorder")
	defer theirs.Close()
	_, err = syscall.ForkExec("/proc/self/exe", []string{"stream-feeder", patience.String(), command}, &syscall.ProcAttr{
		Env:   append(os.Environ(), feederVariable+"="+path),
		Files: []uintptr{reading.Fd(), theirs.Fd(), 2},
		// As our child it would pass for a descendant of the program's, and the trace would not end before it.
		Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_PARENT, Setpgid: true},
	})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &Feed{ours}, nil
}

// Finish waits for the command once the trace is whole, until the user interrupts. Its error says what the command missed, or how it failed.
func (f *Feed) Finish(interrupted <-chan struct{}, log io.Writer) error {
	defer f.link.Close()
	answer := make(chan string, 1)
	go func() {
		text, _ := io.ReadAll(f.link)
		answer <- string(text)
	}()
	_, _ = f.link.Write([]byte{traceIsWhole}) // a feeder that is gone gives no answer
	select {
	case text := <-answer:
		return verdict(text)
	case <-time.After(time.Second):
		fmt.Fprintln(log, "roclens: the trace is complete; waiting for the command of --stream (Ctrl-C stops)")
	}
	select {
	case text := <-answer:
		return verdict(text)
	case <-interrupted:
		_, _ = f.link.Write([]byte{stopWaiting})
	}
	select {
	case text := <-answer:
		return verdict(text)
	case <-time.After(DefaultPatience):
		return verdict("")
	}
}

func verdict(answer string) error {
	switch answer {
	case "\n":
		return nil
	case "":
		return errors.New("the process that fed the command of --stream was killed, so the command may have missed events; the trace has them all")
	}
	return errors.New(answer[:len(answer)-1])
}
