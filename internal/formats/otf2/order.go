package otf2

import (
	"iter"

	"github.com/roclens/roclens/trace"
)

// A cursor goes through events in order of start. It ends early if the export has failed.
type cursor[T any] struct {
	rows []T
	next func() ([]T, bool)
	stop func()
}

func newCursor[T any, P trace.Event[T]](e *exporter) *cursor[T] {
	next, stop := iter.Pull(trace.Sorted[T, P](e.Reader, trace.Always))
	c := &cursor[T]{stop: stop, next: func() ([]T, bool) {
		if e.locations.err != nil || e.definitions.err != nil {
			stop()
		}
		return next()
	}}
	c.rows, _ = c.next()
	return c
}

func (c *cursor[T]) more() bool { return len(c.rows) > 0 }
func (c *cursor[T]) head() *T   { return &c.rows[0] }

func (c *cursor[T]) advance() {
	if c.rows = c.rows[1:]; len(c.rows) == 0 {
		c.rows, _ = c.next()
	}
}

func inOrder[T any, P trace.Event[T]](e *exporter, use func(*T)) {
	for c := newCursor[T, P](e); c.more(); c.advance() {
		use(c.head())
	}
}

// interleave goes through two kinds of event in order of start, the longest first.
func interleave[A, B any, PA trace.Event[A], PB trace.Event[B]](e *exporter, useA func(*A), useB func(*B)) {
	as, bs := newCursor[A, PA](e), newCursor[B, PB](e)
	aIsFirst := func() bool {
		startA, endA := PA(as.head()).Span()
		startB, endB := PB(bs.head()).Span()
		return startA < startB || startA == startB && endA >= endB
	}
	for as.more() || bs.more() {
		if !bs.more() || as.more() && aIsFirst() {
			useA(as.head())
			as.advance()
		} else {
			useB(bs.head())
			bs.advance()
		}
	}
}
