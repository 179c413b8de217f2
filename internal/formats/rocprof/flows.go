package rocprof

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// flows links work to calls. The JSON has no correlation ids, only arrows between places, and rocprof writes
// those after all events. Where a place fits more than one event, the work stays without a call.
type flows struct {
	calls, work side
}

// A side is the events at which arrows start, or those at which they end. They are numbered from 1.
type side struct {
	events  int64
	anchors []anchor
	loose   []arrowEnd
	bound   []binding
}

// A place is a microsecond on a lane of the timeline.
type place struct {
	ts            int64
	section, lane int32
}

func (a place) compare(b place) int {
	if a.section != b.section || a.lane != b.lane {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.lane, b.lane))
	}
	return cmp.Compare(a.ts, b.ts)
}

// An anchor is where an event starts, and for how many microseconds from there an arrow can mean it.
type anchor struct {
	place
	event, reach uint32
}

type arrowEnd struct {
	place
	id int64
}

type binding struct{ id, event int64 }

// addCall returns the call's correlation. rocprof's arrows start in the middle of a call.
func (f *flows) addCall(at place, name string, nanoseconds int64) int64 {
	if strings.Contains(name, "Launch") || strings.HasPrefix(name, "hipMem") || strings.HasPrefix(name, hsaCopyCall) {
		return f.calls.add(at, uint32(min(nanoseconds/1000+1, math.MaxUint32)))
	}
	f.calls.events++
	return f.calls.events
}

func (s *side) add(at place, reach uint32) int64 {
	if s.events++; s.events <= math.MaxUint32 {
		s.anchors = append(s.anchors, anchor{at, uint32(s.events), reach})
	}
	return s.events
}

// addArrow binds at once an arrow that follows its event, as ours do. That leaves no doubt, and less to remember.
func (s *side) addArrow(id int64, at place) {
	if last := len(s.anchors) - 1; last >= 0 && s.anchors[last].place == at && int64(s.anchors[last].event) == s.events {
		s.bound, s.anchors = append(s.bound, binding{id, s.events}), s.anchors[:last]
	} else {
		s.loose = append(s.loose, arrowEnd{at, id})
	}
}

// bind gives each loose arrow the last event to start at or before it on its lane, if no other starts with that one.
func (s *side) bind() []binding {
	if len(s.loose) > 0 {
		slices.SortFunc(s.anchors, func(a, b anchor) int { return a.compare(b.place) })
	}
	for _, end := range s.loose {
		after, _ := slices.BinarySearchFunc(s.anchors, end.place, func(a anchor, at place) int { return cmp.Or(a.compare(at), -1) })
		if after == 0 || after > 1 && s.anchors[after-2].place == s.anchors[after-1].place {
			continue
		} else if a := s.anchors[after-1]; a.section == end.section && a.lane == end.lane && end.ts-a.ts <= int64(a.reach) {
			s.bound = append(s.bound, binding{end.id, int64(a.event)})
		}
	}
	return s.bound
}

// resolve returns the call's correlation for each piece of work's number.
func (f *flows) resolve() func(int64) int64 {
	starts, calls := f.calls.bind(), make([]int64, f.work.events+1)
	slices.SortFunc(starts, func(a, b binding) int { return cmp.Compare(a.id, b.id) })
	for _, end := range f.work.bind() {
		if i, found := slices.BinarySearchFunc(starts, end.id, func(b binding, id int64) int { return cmp.Compare(b.id, id) }); found {
			calls[end.event] = starts[i].event
		}
	}
	return func(work int64) int64 { return calls[work] }
}
