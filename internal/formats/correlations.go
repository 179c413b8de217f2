package formats

import "github.com/roclens/roclens/trace"

// Correlations numbers calls across a whole trace, as other tools do. A trace itself numbers them by thread.
type Correlations struct {
	before []int64 // by thread: the numbers that earlier threads use up
}

// NumberCalls reads the calls and the work. An imported trace keeps the numbers that it came with.
func NumberCalls(r *trace.Reader) Correlations {
	if r.Run.Origin != "" {
		return Correlations{}
	}
	last := make([]int64, len(r.Threads)+2)
	note := func(thread trace.ThreadID, correlation int64) {
		if i := int(thread) + 1; i > 0 && i < len(last) {
			last[i] = max(last[i], correlation)
		}
	}
	for rows := range trace.Events[trace.Call](r, trace.Always) {
		for i := range rows {
			note(rows[i].Thread, rows[i].Correlation)
		}
	}
	for work := range trace.AllWork(r) {
		note(work.Thread, work.Correlation)
	}
	for i := 1; i < len(last); i++ {
		last[i] += last[i-1]
	}
	return Correlations{last}
}

// Of returns 0 for work without a call.
func (c Correlations) Of(thread trace.ThreadID, correlation int64) int64 {
	if correlation == 0 || uint64(thread) >= uint64(len(c.before)) {
		return correlation
	}
	return c.before[thread] + correlation
}

// Unused returns a number that no call has, nor any above it. It is for ranges, and for work without a call.
func (c Correlations) Unused() int64 {
	if len(c.before) == 0 {
		return 1 << 40
	}
	return c.before[len(c.before)-1] + 1
}
