package record

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"
)

// A clock converts a counter's ticks to nanoseconds, by straight lines that
// steer towards measured points. A later point never changes a time that the
// clock has given, and it never runs backwards, so events keep their order.
type clock struct {
	measured []point // recent ones, oldest first
	knots    []point
	slope    float64 // in ns per tick, beyond the last knot
	// given is the latest tick whose time has been used. The caller keeps it.
	given int64

	line // that the last conversion used
}

// A line converts a span of ticks, from a knot on.
type line struct {
	from       point
	span, step uint64
}

func (l *line) at(ticks int64) (ns int64, onLine bool) {
	since := uint64(ticks - l.from.ticks)
	elapsed, _ := bits.Mul64(since<<stepBits, l.step)
	return l.from.ns + int64(elapsed), since < l.span
}

type point struct{ ticks, ns int64 }

const (
	// The slope is taken over about this long, so that it follows slow drift.
	slopeSpan = int64(2 * time.Second)
	// An error is made up at this rate, twice as fast as NTP slews, or in about a second if it is large.
	maxSlew     = 1e-3
	longestSlew = float64(time.Second)
	maxKnots    = 1 << 12
	// A step is ns per tick in fixed point, with this many bits before the point.
	stepBits = 16
)

func slopeOf(a, b point) float64 { return float64(b.ns-a.ns) / float64(b.ticks-a.ticks) }

// ready reports whether the clock has enough points to convert.
func (c *clock) ready() bool { return c.slope > 0 }

func (c *clock) add(ticks, ns int64) {
	p := point{ticks, ns}
	if len(c.measured) == 0 {
		c.measured, c.knots = []point{p}, []point{p}
		return
	}
	previous := c.measured[len(c.measured)-1]
	if p.ticks <= previous.ticks || p.ns <= previous.ns {
		return
	}
	for len(c.measured) > 1 && p.ns-c.measured[1].ns >= slopeSpan {
		c.measured = c.measured[1:]
	}
	c.measured = append(c.measured, p)

	last := previous
	if c.ready() { // keep the lines as far as they are settled, and steer from there
		last.ticks = max(previous.ticks, c.given)
		last.ns = c.convert(last.ticks)
		c.knots = append(c.knots[:c.knotAt(last.ticks-1)+1], last)
	}
	c.slope, c.span = slopeOf(c.measured[0], p), 0
	truth := func(ticks int64) int64 { return p.ns + int64(float64(ticks-p.ticks)*c.slope) }
	off := math.Abs(float64(last.ns - truth(last.ticks)))
	arrival := max(p.ticks, last.ticks+int64((min(off/maxSlew, max(longestSlew, 2*off))+1000)/c.slope)+1)
	c.knots = append(c.knots, point{arrival, truth(arrival)})
	if len(c.knots) > maxKnots {
		c.thin()
	}
}

// thin drops every other knot of the older half, which only very long work still needs.
func (c *clock) thin() {
	i := -1
	c.knots = slices.DeleteFunc(c.knots, func(point) bool { i++; return i%2 == 1 && i < maxKnots/2 })
}

func (c *clock) knotAt(ticks int64) int {
	return max(0, sort.Search(len(c.knots), func(i int) bool { return c.knots[i].ticks > ticks })-1)
}

// convert needs a clock that is ready.
func (c *clock) convert(ticks int64) int64 {
	if ns, onLine := c.at(ticks); onLine {
		return ns
	}
	i, slope := c.knotAt(ticks), c.slope
	c.from, c.span = c.knots[i], 1<<(64-stepBits)
	if i+1 < len(c.knots) {
		slope, c.span = slopeOf(c.from, c.knots[i+1]), min(c.span, uint64(c.knots[i+1].ticks-c.from.ticks))
	}
	c.step = uint64(slope * (1 << (64 - stepBits)))
	if ns, onLine := c.at(ticks); onLine {
		return ns
	}
	return c.from.ns + int64(float64(ticks-c.from.ticks)*c.slope) // before the first knot, or days after the last
}
