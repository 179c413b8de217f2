package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestScratchLoans(t *testing.T) {
	for detail, gains := range map[string][]int64{"for one kernel only": {99 * 300 * us}, "": nil} {
		tt := backToBack(ms, func(_ int64, d *trace.Dispatch) { d.Submit, d.Start = t0, d.Start+300*us })
		for _, d := range tt.Dispatches {
			tt.Activities = append(tt.Activities, trace.Activity{Start: d.Start - 100*us, End: d.Start - 50*us, GPU: 1, Kind: trace.Scratch, Name: "scratch allocation", Detail: detail})
		}
		expectFound(t, "scratch-allocation", tt, gains...)
	}
}
