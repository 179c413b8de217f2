package advice

import (
	"testing"

	"github.com/roclens/roclens/internal/kfdevents"
	"github.com/roclens/roclens/internal/sensors"
	"github.com/roclens/roclens/trace"
)

// The virtual GPU never throttles, so built traces are this rule's only test.
func TestThrottling(t *testing.T) {
	halves := func(megahertz, busy [2]int64) *testTrace {
		tt := backToBack(100*ms, unchanged)
		for i := range int64(101) {
			half := min(i/50, 1)
			tt.Samples = append(tt.Samples, trace.Sample{Time: t0 + i*100*ms, GPU: 1, Metric: sensors.ShaderClock, Value: megahertz[half] * 1e6},
				trace.Sample{Time: t0 + i*100*ms, GPU: 1, Metric: sensors.Busy, Value: busy[half]})
		}
		return tt
	}
	expectFound(t, "throttling", halves([2]int64{1600, 1200}, [2]int64{100, 100}), 1250*ms)
	expectFound(t, "throttling", halves([2]int64{1600, 1500}, [2]int64{100, 100}))
	expectFound(t, "throttling", halves([2]int64{1200, 1600}, [2]int64{100, 100}))
	expectFound(t, "throttling", halves([2]int64{1600, 800}, [2]int64{100, 20}))

	reported := backToBack(ms, unchanged)
	reported.Activities = []trace.Activity{{Start: t0, End: t0, GPU: 1, Kind: trace.Driver, Name: kfdevents.Throttling}}
	expectFound(t, "throttling", reported, 0)
}
