package perfetto

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

// Each kind of arrow has numbers of its own. Those from calls are below these.
const (
	waitArrows   = 1 << 62
	submitArrows = 1 << 63
)

// launches pairs calls with their work, so that both ends of an arrow get the
// same number. It takes nine bytes for each piece of work.
type launches map[trace.ThreadID]*threadLaunches

type threadLaunches struct {
	correlations []int64 // one for each piece of work, sorted
	drawn        []bool  // the call is in the trace
	taken        map[int]int
	recent       int
}

func (all launches) note(w *trace.Work) {
	if w.Call == "" {
		return
	}
	t := all[w.Thread]
	if t == nil {
		t = &threadLaunches{taken: map[int]int{}}
		all[w.Thread] = t
	}
	t.correlations = append(t.correlations, w.Correlation)
}

// index comes after the last note.
func (all launches) index() {
	for _, t := range all {
		slices.Sort(t.correlations)
		t.drawn = make([]bool, len(t.correlations))
	}
}

// find returns the first place that is not below a correlation. That is mostly at or just after the previous answer.
func (t *threadLaunches) find(correlation int64) int {
	list := t.correlations
	for i := t.recent; i < min(t.recent+2, len(list)); i++ {
		if list[i] >= correlation && (i == 0 || list[i-1] < correlation) {
			t.recent = i
			return i
		}
	}
	t.recent, _ = slices.BinarySearch(list, correlation)
	return t.recent
}

func flowID(thread trace.ThreadID, index int) uint64 { return uint64(thread)<<40 + uint64(index) }

// begin starts an arrow for each piece of the call's work.
func (all launches) begin(p *packets, c *trace.Call) {
	t := all[c.Thread]
	if t == nil {
		return
	}
	for i := t.find(c.Correlation); i < len(t.correlations) && t.correlations[i] == c.Correlation && !t.drawn[i]; i++ {
		p.arrow(eventFlow, flowID(c.Thread, i))
		t.drawn[i] = true
	}
}

// claim returns the arrow that the work's call has started for it, if there is one.
func (all launches) claim(w *trace.Work) (id uint64, found bool) {
	t := all[w.Thread]
	if t == nil || w.Call == "" {
		return 0, false
	}
	first := t.find(w.Correlation)
	if first == len(t.correlations) || t.correlations[first] != w.Correlation || !t.drawn[first] {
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
