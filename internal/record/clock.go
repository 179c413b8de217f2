package record

import (
	"math"
	"sort"
	"time"
)

// A clock converts a counter's ticks to nanoseconds, by straight lines through
// measured points. Later points never change a time that it has already given,
// and it never runs backwards, so events keep their order and their nesting.
type clock struct {
	knots []point
	slope float64 // beyond the last knot, in ns per tick
	reach int64   // the latest tick converted so far

	// The line that the last conversion used, valid for ticks in [from.ticks, until).
	from      point
	until     int64
	lineSlope float64
}

type point struct{ ticks, ns int64 }

const (
	// The slope is taken over about this span, so that it follows slow drift.
	slopeSpan = int64(2 * time.Second)
	// A point that is a little off the line is approached at this rate at most:
	// twice as fast as NTP slews. One that is further off than maxNoise is a real step.
	maxSlew  = 1e-3
	maxNoise = float64(100 * time.Microsecond)
	maxKnots = 1 << 12
)

func slopeOf(a, b point) float64 { return float64(b.ns-a.ns) / float64(b.ticks-a.ticks) }

// ready reports whether the clock has enough points to convert.
func (c *clock) ready() bool { return c.slope > 0 }

func (c *clock) add(ticks, ns int64) {
	p := point{ticks, ns}
	if len(c.knots) == 0 {
		c.knots = append(c.knots, p)
		return
	}
	base := c.knots[max(0, sort.Search(len(c.knots), func(i int) bool { return c.knots[i].ns > ns-slopeSpan })-1)]
	if ticks <= base.ticks || ns <= base.ns {
		return
	}
	last := c.knots[len(c.knots)-1]
	// A tick far past the point is a wrong stamp, which must not bind the clock.
	if c.ready() && c.reach > last.ticks {
		reach := min(c.reach, ticks+int64(float64(slopeSpan)/c.slope))
		if reach > last.ticks {
			last = point{reach, c.convert(reach)}
			c.knots = append(c.knots, last)
		}
	}
	wasReady := c.ready()
	c.slope, c.reach, c.until = slopeOf(base, p), 0, math.MinInt64
	if span := float64(ticks-last.ticks) * c.slope; span > 0 {
		if off := float64(ns-last.ns) - span; wasReady && off < maxNoise {
			p.ns = last.ns + int64(span+max(-maxSlew*span, min(maxSlew*span, off)))
		}
		c.knots = append(c.knots, p)
	}
	if len(c.knots) > maxKnots {
		c.thin()
	}
}

// thin drops every other knot of the older half, which only very long work still needs.
func (c *clock) thin() {
	kept := c.knots[:0]
	for i, k := range c.knots {
		if i%2 == 0 || i > maxKnots/2 {
			kept = append(kept, k)
		}
	}
	c.knots = kept
}

// convert needs a clock that is ready.
func (c *clock) convert(ticks int64) int64 {
	if ticks < c.from.ticks || ticks >= c.until {
		c.findLine(ticks)
	}
	c.reach = max(c.reach, ticks)
	return c.from.ns + int64(float64(ticks-c.from.ticks)*c.lineSlope)
}

func (c *clock) findLine(ticks int64) {
	i := max(0, sort.Search(len(c.knots), func(i int) bool { return c.knots[i].ticks > ticks })-1)
	c.from, c.until, c.lineSlope = c.knots[i], math.MaxInt64, c.slope
	if i+1 < len(c.knots) {
		c.until, c.lineSlope = c.knots[i+1].ticks, slopeOf(c.from, c.knots[i+1])
	}
}
