package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/roclens/roclens/trace"
)

// findPauses notes the pauses among a section's activities.
func (s *section) findPauses() error {
	c, pauses := cursor{ctx: context.Background()}, map[trace.ProcessID][]interval{}
	for _, t := range s.tracks {
		if process := trace.ProcessID(t.owner); t.topic == trace.Pause {
			for _, r := range t.rows {
				c.touching(r, interval{0, never}, func(e *event) { pauses[process] = append(pauses[process], interval{e.start, e.end}) })
			}
		}
	}
	s.source.pauses = map[trace.ProcessID][]interval{}
	for process, own := range pauses {
		s.source.pauses[process] = disjoint(slices.Concat(own, pauses[0]))
	}
	return c.err
}

// pausesOf returns when a process was not recorded, in order.
func (s *source) pausesOf(process trace.ProcessID) []interval {
	if own, found := s.pauses[process]; found {
		return own
	}
	return s.pauses[0]
}

func disjoint(all []interval) (merged []interval) {
	slices.SortFunc(all, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	for _, i := range all {
		if last := len(merged) - 1; last >= 0 && i.from <= merged[last].to {
			merged[last].to = max(merged[last].to, i.to)
		} else {
			merged = append(merged, i)
		}
	}
	return merged
}
