package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestSpills(t *testing.T) {
	expectFound(t, "scratch-spill", backToBack(ms, func(i int64, d *trace.Dispatch) { d.ScratchBytes = i % 2 * 256 }), 50*ms)
	expectFound(t, "scratch-spill", backToBack(ms, func(_ int64, d *trace.Dispatch) { d.ScratchBytes = 16 }))
	expectFound(t, "scratch-spill", backToBack(ms, func(_ int64, d *trace.Dispatch) { d.ScratchBytes = trace.Unknown }))
}
