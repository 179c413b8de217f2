package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestSmallGrids(t *testing.T) {
	quarter := func(_ int64, d *trace.Dispatch) { d.GridX = 26 * 256 }
	expectFound(t, "small-grid", backToBack(ms, quarter), 75*ms)
	expectFound(t, "small-grid", backToBack(ms, unchanged))
	expectFound(t, "small-grid", backToBack(20*us, quarter))
	expectFound(t, "small-grid", backToBack(ms, func(_ int64, d *trace.Dispatch) { d.GridX, d.WorkgroupX = 0, 0 }))

	beside := backToBack(ms, quarter)
	beside.dispatch(t0+10*ms, t0+70*ms)
	expectFound(t, "small-grid", beside, 30*ms)

	collective := backToBack(ms, quarter)
	collective.Kernels[0].Symbol = "ncclDevKernel_Generic"
	expectFound(t, "small-grid", collective)
}
