package proctree

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// The front must pass on a signal that was sent to it alone, but not one that
// the program has had too, from a terminal, a scheduler or kill -PGID. The
// kernel does not say which it was. A witness does: a third process, in the same
// group, that nobody addresses by itself.

const witnessVariable = "ROCLENS_WITNESS"

func init() {
	parent := inheritedLink(witnessVariable)
	if parent == nil {
		return
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, relayed...)
	for gone := parent.events(); ; {
		select {
		case s := <-signals:
			parent.send(event{witnessed, int32(s.(unix.Signal))})
		case <-gone:
			os.Exit(0)
		}
	}
}

type witness struct {
	link   *link
	events <-chan event
	seen   map[unix.Signal]time.Time
}

// startWitness gives it another name than ours, or `pkill roclens` would look like a signal to the whole job.
func startWitness() *witness {
	w := &witness{seen: map[unix.Signal]time.Time{}}
	if l, err := spawn(witnessVariable, "/proc/self/exe", []string{"signal-witness"}, nil, nil); err == nil {
		w.link, w.events = l, l.events()
	}
	return w
}

// saw reports whether the witness got the signal too. Without a witness, signals are only passed on twice.
func (w *witness) saw(sig unix.Signal) bool {
	const patience = 100 * time.Millisecond
	for timeout := time.After(patience); time.Since(w.seen[sig]) > 2*patience; {
		select {
		case e, alive := <-w.events:
			if !alive { // the signal came before it was ready, and killed it
				w.events = nil
				return true
			}
			w.seen[unix.Signal(e.Value)] = time.Now()
		case <-timeout:
			return false
		}
	}
	delete(w.seen, sig)
	return true
}

func (w *witness) stop() {
	if w.link != nil {
		_ = unix.Kill(w.link.pid, unix.SIGKILL)
		wait(w.link.pid)
	}
}
