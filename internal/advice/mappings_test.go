package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestMappings(t *testing.T) {
	each := func(names ...string) *testTrace {
		tt := backToBack(ms, func(_ int64, d *trace.Dispatch) { d.Start += 600 * us })
		for _, d := range tt.Dispatches {
			for _, name := range names { // each also waits for the kernel, which is not its cost
				tt.Ranges = append(tt.Ranges, trace.Range{Start: d.Submit, End: d.End, Thread: 1, Marker: trace.OpenMP, Name: name + " in solve:42"})
			}
		}
		return tt
	}
	expectFound(t, "openmp-mapping", each("target", "map alloc", "map to"), 99*600*us)
	expectFound(t, "openmp-mapping", each("target"))
	expectFound(t, "openmp-mapping", each("target update", "map from"))
}
