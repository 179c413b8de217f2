package cli

import (
	"bytes"
	"cmp"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

func TestWindowOfARunWithoutAStartCountsFromItsFirstEvent(t *testing.T) {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{})
	err := cmp.Or(w.Write(&trace.Batch{Calls: []trace.Call{{Start: 7e9, End: 11e9}}}), w.Close(trace.Ending{}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	var flags windowFlags
	if err := cmp.Or(err, openErr, flags.from.Set("1s"), flags.to.Set("50%"), flags.apply([]analysis.Input{{Reader: r}})); err != nil {
		t.Fatal(err)
	}
	if want := (trace.Window{From: 8e9, To: 9e9}); r.Window != want {
		t.Errorf("the window is %v, not %v", r.Window, want)
	}
}
