package rocprof

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roclens/roclens/trace"
)

// flows links work to calls. The JSON has no correlation ids, only arrows between places, which come after the events.
// Where a place fits more than one event, the work stays without a call.
type flows struct {
	calls        int64
	launches     []anchor
	work         []anchor
	starts, ends []arrowEnd
}

// A place is a microsecond on a lane of the timeline.
type place struct{ section, lane, ts int64 }

func (a place) compare(b place) int {
	if a.section != b.section || a.lane != b.lane {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.lane, b.lane))
	}
	return cmp.Compare(a.ts, b.ts)
}

// An anchor is where an event starts and, for a call, the microsecond by which it has ended.
type anchor struct {
	place
	end, number int64
	process     trace.ProcessID
}

type arrowEnd struct {
	id int64
	place
}

// addCall returns the call's correlation.
func (f *flows) addCall(at place, process trace.ProcessID, name string, nanoseconds int64) int64 {
	f.calls++
	if strings.Contains(name, "Launch") || strings.HasPrefix(name, "hipMem") || strings.HasPrefix(name, hsaCopyCall) {
		f.launches = append(f.launches, anchor{at, at.ts + nanoseconds/1000 + 1, f.calls, process})
	}
	return f.calls
}

// addWork returns a provisional correlation.
func (f *flows) addWork(at place, process trace.ProcessID) int64 {
	f.work = append(f.work, anchor{place: at, number: int64(len(f.work)), process: process})
	return int64(len(f.work) - 1)
}

// resolve returns the call's correlation for each provisional one.
func (f *flows) resolve() func(int64) int64 {
	calls := make([]int64, len(f.work))
	if len(f.ends) > 0 {
		byPlace := func(a, b anchor) int { return a.compare(b.place) }
		slices.SortFunc(f.launches, byPlace)
		slices.SortFunc(f.work, byPlace)
		slices.SortFunc(f.starts, func(a, b arrowEnd) int { return cmp.Compare(a.id, b.id) })
	}
	for _, to := range f.ends {
		i, found := slices.BinarySearchFunc(f.starts, to.id, func(a arrowEnd, id int64) int { return cmp.Compare(a.id, id) })
		if !found {
			continue
		}
		from := f.starts[i]
		if call, work := latest(f.launches, from.place), latest(f.work, to.place); call != nil && work != nil &&
			from.ts <= call.end && work.ts == to.ts && call.process == work.process {
			calls[work.number] = call.number
		}
	}
	return func(provisional int64) int64 { return calls[provisional] }
}

// latest returns the last event to start at or before a place on its lane, if no other starts with it.
func latest(anchors []anchor, at place) *anchor {
	after, _ := slices.BinarySearchFunc(anchors, at, func(a anchor, at place) int { return cmp.Or(a.compare(at), -1) })
	if after == 0 || after > 1 && anchors[after-2].place == anchors[after-1].place {
		return nil
	} else if a := &anchors[after-1]; a.section == at.section && a.lane == at.lane {
		return a
	}
	return nil
}
