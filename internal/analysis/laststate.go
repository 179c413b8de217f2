package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roclens/roclens/trace"
)

// lastState is what a trace's program was doing when it ended.
type lastState struct {
	threads  []threadState // by ID
	inFlight []trace.Dispatch
	// InFlight counts the kernels that were not known to have finished.
	InFlight int64
}

type threadState struct {
	call trace.Call
	open []trace.Range
}

// Only so many are kept of the kernels in flight, the oldest, and of a thread's open ranges, the innermost.
const keptAtEnd = 16

func (src *Source) thread(id trace.ThreadID) *threadState {
	return entry(&src.threads, int64(id), len(src.Catalog.Threads))
}

func (src *Source) noteCall(c *trace.Call) {
	if t := src.thread(c.Thread); c.Start >= t.call.Start {
		t.call = *c
	}
}

func (src *Source) noteOpenRange(r *trace.Range) {
	t := src.thread(r.Thread)
	t.open = append(t.open, *r)
	slices.SortStableFunc(t.open, func(a, b trace.Range) int { return cmp.Compare(a.Start, b.Start) })
	t.open = t.open[max(0, len(t.open)-keptAtEnd):]
}

func (src *Source) noteInFlight(d *trace.Dispatch) {
	src.InFlight++
	if i, _ := slices.BinarySearchFunc(src.inFlight, d.Submit, func(kept trace.Dispatch, submit int64) int { return cmp.Compare(kept.Submit, submit) }); i < keptAtEnd {
		src.inFlight = slices.Insert(src.inFlight, i, *d)
		src.inFlight = src.inFlight[:min(len(src.inFlight), keptAtEnd)]
	}
}

// OldestInFlight returns the first few kernels that were not known to have finished, in order of submission.
func (src *Source) OldestInFlight() []trace.Dispatch { return src.inFlight }

// A LastSeen is what a thread did last.
type LastSeen struct {
	trace.Thread
	PID  int64
	Call trace.Call // without a name if it made none
	// OpenRanges is the names of the ranges that it never closed, outermost first.
	OpenRanges string
}

// InCall reports whether the thread's last call never returned.
func (l LastSeen) InCall() bool { return l.Call.Name != "" && l.Call.End == 0 }

// Threads returns each thread's last state: first those inside a call, then those with open ranges, then the latest.
func (src *Source) Threads() (all []LastSeen) {
	for i, t := range src.Catalog.Threads {
		state := src.thread(trace.ThreadID(i + 1))
		var names []string
		for _, r := range state.open {
			names = append(names, r.Name)
		}
		all = append(all, LastSeen{t, src.Catalog.Process(t.Process).PID, state.call, strings.Join(names, nestingSeparator)})
	}
	urgency := func(l LastSeen) int {
		if l.InCall() {
			return 2
		}
		return min(len(l.OpenRanges), 1)
	}
	slices.SortStableFunc(all, func(a, b LastSeen) int { return cmp.Or(urgency(b)-urgency(a), cmp.Compare(b.Call.Start, a.Call.Start)) })
	return all
}

// Running reports whether the program went on after the trace ended.
func (src *Source) Running() bool { return src.Ending != nil && src.Ending.Running != 0 }

// EndedBadly reports whether the program failed, or left a kernel in flight.
func (src *Source) EndedBadly() bool {
	return src.Ending != nil && !src.Running() && (src.Ending.Signal != 0 || src.Ending.ExitCode != 0 || src.InFlight > 0)
}
