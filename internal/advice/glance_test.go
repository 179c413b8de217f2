package advice

import (
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

func TestALargeRunIsJudgedFromStretches(t *testing.T) {
	const kernels = 4 * glanceWhole
	tt := newTestTrace()
	for i := range int64(kernels) {
		d := tt.dispatch(t0+i*ms, t0+(i+1)*ms)
		if i%2 == 0 {
			d.GridX = 26 * 256
		}
		if i < kernels/4 { // one stretch cannot tell how long this goes on
			d.ScratchBytes = 1024
		}
	}
	in := tt.input(t)
	a := Glance([]analysis.Input{in})
	const want = kernels / 2 * 750 * us
	if a.Stretches != glanceStretches || len(a.Findings) != 1 || a.Findings[0].Gain < want/100*99 || a.Findings[0].Gain > want/100*101 || in.Window != trace.Always {
		t.Errorf("got %+v, want a gain of %d", a, want)
	}
}
