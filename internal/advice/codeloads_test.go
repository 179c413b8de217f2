package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestCodeLoads(t *testing.T) {
	// Every other millisecond is idle, and each load takes one idle and one busy one.
	loadedAt := func(first, count int64) *testTrace {
		tt := backToBack(2*ms, func(_ int64, d *trace.Dispatch) { d.End -= ms })
		for i := range count {
			start := t0 + first + 2*i*ms
			tt.Activities = append(tt.Activities, trace.Activity{Start: start, End: start + 2*ms, Process: 1, Kind: trace.Code, Name: "code load"})
		}
		return tt
	}
	expectFound(t, "code-loading", loadedAt(10*ms, 20), 20*ms)
	expectFound(t, "code-loading", loadedAt(-100*ms, 20))
	expectFound(t, "code-loading", loadedAt(10*ms, 2))
}
