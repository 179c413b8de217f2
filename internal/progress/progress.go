// Package progress shows how far long work has come, on a terminal.
package progress

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// A Meter stays silent for work that ends quickly, and when its output is not a terminal.
type Meter struct {
	out         *os.File
	label       string
	done, total int64
	next        time.Time
	shown       bool
}

// New returns a Meter for work of the given size.
func New(out *os.File, label string, total int64) *Meter {
	if !term.IsTerminal(int(out.Fd())) {
		return &Meter{}
	}
	return &Meter{out: out, label: label, total: max(total, 1), next: time.Now().Add(300 * time.Millisecond)}
}

// Add counts work as done.
func (m *Meter) Add(amount int64) {
	m.done += amount
	if m.out != nil && time.Now().After(m.next) {
		fmt.Fprintf(m.out, "\r%s %d%%", m.label, min(100*m.done/m.total, 99))
		m.next, m.shown = time.Now().Add(100*time.Millisecond), true
	}
}

// Stop erases the meter for good.
func (m *Meter) Stop() {
	if m.shown {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
	*m = Meter{}
}
