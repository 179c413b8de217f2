package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/roclens/roclens/trace"
)

// stampError is allowed for between the times that two GPUs give to one moment on one host's clock.
const stampError = int64(5 * time.Microsecond)

// drift is the most that two hosts' clocks are taken to part in some time: 100 parts in a million.
func drift(elapsed int64) int64 { return (max(elapsed, -elapsed) + 9_999) / 10_000 }

// An offsetBound says that, at one time on a clock, the first clock is ahead of it by at least low and at most high.
type offsetBound struct{ time, low, high int64 }

// A clock is the traces whose times can be compared as they are.
type clock struct {
	id     int64
	inputs []Input
	// From collectives: what must hold, and the offsets at which the ranks would leave together.
	bounds  []offsetBound
	leaving []int64
}

// alignClocks moves each clock by a constant, so that no duration changes.
func (r *roster) alignClocks() {
	var clocks []*clock
	byID, ofTrace := map[int64]*clock{}, map[*trace.Reader]*clock{}
	for _, rank := range r.ranks {
		if in := rank.Input; ofTrace[in.Reader] == nil {
			id := cmp.Or(in.Run.Clock, -1-rank.Number)
			if byID[id] == nil {
				byID[id] = &clock{id: id}
				clocks = append(clocks, byID[id])
			}
			ofTrace[in.Reader], byID[id].inputs = byID[id], append(byID[id].inputs, in)
		}
	}
	if len(clocks) > 1 {
		for _, g := range r.matchCollectives() {
			g.addBounds(clocks[0], func(place int) *clock { return ofTrace[r.ranks[place].Input.Reader] })
		}
	}
	clocks[0].place(trace.Placement{})
	for _, c := range clocks[1:] {
		c.place(c.placementBy(clocks[0].inputs[0].Run))
	}
}

// addBounds uses that no rank can leave before the last has entered: there is a moment when all are inside.
func (g *group) addBounds(first *clock, clockOf func(place int) *clock) {
	if !g.canAlign() {
		return
	}
	found, leaving, inside := map[*clock][]offsetBound{}, map[*clock][]int64{}, map[*clock]interval{}
	for n := range g.length {
		if g.members[0].runs[n].kind.pattern != allMeet || !g.finished(n) {
			continue
		}
		clear(inside)
		for _, m := range g.members {
			c, run := clockOf(m.place), m.runs[n].interval
			if others, has := inside[c]; has {
				run = run.clip(others)
			}
			if inside[c] = run; run.start > run.end+stampError { // so these are not one collective
				return
			}
		}
		there, has := inside[first]
		for c, here := range inside {
			if slack := stampError + drift(here.length()); has && c != first {
				found[c] = append(found[c], offsetBound{here.end, there.start - here.end - slack, there.end - here.start + slack})
				leaving[c] = append(leaving[c], there.end-here.end)
			}
		}
	}
	for c, bounds := range found {
		const convincing = 8
		if g.sizeKnown || len(bounds) >= convincing {
			c.bounds, c.leaving = append(c.bounds, bounds...), append(c.leaving, leaving[c]...)
		}
	}
}

func (c *clock) placementBy(first trace.Run) trace.Placement {
	run, whole := c.inputs[0].Run, c.span()
	p := trace.Placement{Uncertainty: trace.Unknown}
	var wall []offsetBound
	if run.StartUnix != 0 && first.StartUnix != 0 {
		p.Offset = (run.StartUnix - run.Start) - (first.StartUnix - first.Start)
		if run.UnixError != 0 && first.UnixError != 0 {
			slack := run.UnixError + first.UnixError + drift(run.StartUnix-first.StartUnix)
			wall = []offsetBound{{run.Start, p.Offset - slack, p.Offset + slack}}
			p.Uncertainty = envelope(wall).errorOf(p.Offset, whole)
		}
	}
	if len(c.bounds) == 0 {
		return p
	}
	during, low, high := interval{math.MaxInt64, 0}, int64(math.MinInt64), int64(math.MaxInt64)
	for _, b := range c.bounds {
		during, low, high = interval{min(during.start, b.time), max(during.end, b.time)}, max(low, b.low), min(high, b.high)
	}
	e, possible := newEnvelope(append(c.bounds, wall...))
	if !possible {
		return p
	}
	// Ranks that may be on one machine have one wall clock, which no estimate can better.
	if run.Host != first.Host || p.Offset < low || p.Offset > high {
		// The middle of the bounds would hide half of a straggler's lateness.
		slices.Sort(c.leaving)
		p.Offset = min(max(c.leaving[len(c.leaving)/2], min(low, high)), max(low, high))
	}
	p.Uncertainty, p.CollectiveUncertainty = e.errorOf(p.Offset, whole), max(1, e.errorOf(p.Offset, during))
	return p
}

func (c *clock) span() interval {
	span := interval{math.MaxInt64, 0}
	for _, in := range c.inputs {
		extent, _ := trace.Extent(in.Reader)
		span = interval{min(span.start, extent.From, cmp.Or(in.Run.Start, extent.From)), max(span.end, extent.To, in.Run.Start)}
	}
	return span
}

// place adds to the Placements that a merged trace has already.
func (c *clock) place(by trace.Placement) {
	for _, in := range c.inputs {
		in.Shift(by.Offset)
		for i := range in.Processes {
			p := &in.Processes[i].Placement
			p.Clock, p.Offset, p.CollectiveUncertainty = cmp.Or(p.Clock, c.id), p.Offset+by.Offset, p.CollectiveUncertainty+by.CollectiveUncertainty
			if p.Uncertainty == trace.Unknown || by.Uncertainty == trace.Unknown {
				p.Uncertainty = trace.Unknown
			} else {
				p.Uncertainty += by.Uncertainty
			}
		}
	}
}

// An envelope is bounds in order of time, each as tight as all the others make it.
type envelope []offsetBound

// newEnvelope reports false if no clock could meet all the bounds.
func newEnvelope(bounds []offsetBound) (envelope, bool) {
	slices.SortFunc(bounds, func(a, b offsetBound) int { return cmp.Compare(a.time, b.time) })
	tighten := func(b *offsetBound, by offsetBound) {
		by = by.at(b.time)
		b.low, b.high = max(b.low, by.low), min(b.high, by.high)
	}
	for i := 1; i < len(bounds); i++ {
		tighten(&bounds[i], bounds[i-1])
	}
	for i := len(bounds) - 1; i > 0; i-- {
		tighten(&bounds[i-1], bounds[i])
	}
	return bounds, !slices.ContainsFunc(bounds, func(b offsetBound) bool { return b.low > b.high })
}

func (b offsetBound) at(time int64) offsetBound {
	return offsetBound{time, b.low - drift(time-b.time), b.high + drift(time-b.time)}
}

// errorOf is the farthest that the true offset can be from a constant one, during a time.
func (e envelope) errorOf(offset int64, during interval) (worst int64) {
	consider := func(b offsetBound) { worst = max(worst, offset-b.low, b.high-offset) }
	if during.start <= e[0].time {
		consider(e[0].at(during.start))
	}
	if last := e[len(e)-1]; during.end >= last.time {
		consider(last.at(during.end))
	}
	for i := 1; i < len(e); i++ {
		if a, b := e[i-1], e[i]; b.time > during.start && a.time < during.end || a.time == b.time {
			// The farthest that the clock can stray from one bound and still come back to the next.
			there := a.at(b.time)
			consider(offsetBound{low: b.low + (there.low-b.low)/2 - 1, high: b.high + (there.high-b.high)/2 + 1})
		} else if a.time == during.end {
			consider(a)
		}
	}
	return worst
}
