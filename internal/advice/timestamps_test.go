package advice

import (
	"strings"
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestTimestamps(t *testing.T) {
	for evidence, spoil := range map[string]func(*trace.Dispatch){
		"1 ended before starting":        func(d *trace.Dispatch) { d.End = d.Start - 1 },
		"1 started up to 5.00 ms before": func(d *trace.Dispatch) { d.Submit += 5 * ms },
	} {
		tt := backToBack(ms, unchanged)
		spoil(&tt.Dispatches[50])
		if f := expectFound(t, "timestamps", tt, 0)[0]; !strings.Contains(f.Evidence, evidence) {
			t.Errorf("got %q, want %q", f.Evidence, evidence)
		}
	}
	expectFound(t, "timestamps", backToBack(ms, func(_ int64, d *trace.Dispatch) { d.Submit, d.End = d.Start+5*us, d.End+500 }))
}
