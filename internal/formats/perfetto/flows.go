package perfetto

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

// launches pairs calls with their work, so that both ends of an arrow get the
// same number. It takes nine bytes for each piece of work.
type launches map[trace.ThreadID]*threadLaunches

type threadLaunches struct {
	correlations []int64 // one for each piece of work, sorted
	drawn        []bool  // the call is in the trace
	taken        map[int]int
}

// drawsOwnArrow is false for a copy that is also a dispatch.
func drawsOwnArrow(c *trace.Copy) bool { return c.Engine != trace.KernelEngine }

func findLaunches(r *trace.Reader) launches {
	all := launches{}
	note := func(w *trace.Work) {
		if w.Call == "" {
			return
		}
		if all[w.Thread] == nil {
			all[w.Thread] = &threadLaunches{taken: map[int]int{}}
		}
		all[w.Thread].correlations = append(all[w.Thread].correlations, w.Correlation)
	}
	for rows := range trace.Events[trace.Dispatch](r, trace.Always) {
		for i := range rows {
			note(&rows[i].Work)
		}
	}
	for rows := range trace.Events[trace.Copy](r, trace.Always) {
		for i := range rows {
			if drawsOwnArrow(&rows[i]) {
				note(&rows[i].Work)
			}
		}
	}
	for _, t := range all {
		slices.Sort(t.correlations)
		t.drawn = make([]bool, len(t.correlations))
	}
	return all
}

func flowID(thread trace.ThreadID, index int) uint64 { return uint64(thread)<<40 + uint64(index) }

// begin starts an arrow for each piece of the call's work.
func (all launches) begin(p *packets, c *trace.Call) {
	t := all[c.Thread]
	if t == nil {
		return
	}
	i, _ := slices.BinarySearch(t.correlations, c.Correlation)
	for ; i < len(t.correlations) && t.correlations[i] == c.Correlation && !t.drawn[i]; i++ {
		p.event, t.drawn[i] = p.event.fixed(eventFlow, flowID(c.Thread, i)), true
	}
}

// claim returns the arrow that the work's call has started for it, if there is one.
func (all launches) claim(w *trace.Work) (id uint64, found bool) {
	t := all[w.Thread]
	if t == nil || w.Call == "" {
		return 0, false
	}
	first, found := slices.BinarySearch(t.correlations, w.Correlation)
	if !found || !t.drawn[first] {
		return 0, false
	}
	i := first + t.taken[first]
	if i+1 < len(t.correlations) && t.correlations[i+1] == w.Correlation {
		t.taken[first]++
	} else {
		delete(t.taken, first)
	}
	return flowID(w.Thread, i), true
}
