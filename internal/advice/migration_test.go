package advice

import (
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/kfdevents"
	"github.com/roclens/roclens/trace"
)

func TestPageMigration(t *testing.T) {
	migrated := func(details ...string) *testTrace {
		tt := backToBack(ms, unchanged)
		for i, d := range tt.Dispatches {
			tt.Activities = append(tt.Activities, trace.Activity{Start: d.Start, End: d.Start + 400*us, GPU: 1, Kind: trace.Driver,
				Name: kfdevents.Migration, Detail: details[i%len(details)]})
		}
		return tt
	}
	for try, tt := range map[string]*testTrace{
		"Leave the data":      migrated("host to GPU, prefetch", "GPU to host, page fault on the host"),
		"hipMemPrefetchAsync": migrated("host to GPU, page fault on the GPU"),
		"ran short":           migrated("host to GPU, prefetch", "GPU to host, GPU memory ran short"),
	} {
		if f := expectFound(t, "page-migration", tt, 40*ms)[0]; !strings.Contains(f.Try, try) || f.Certainty != UpperBound {
			t.Errorf("got %+v, want a bound with %q", f, try)
		}
	}
	expectFound(t, "page-migration", migrated("host to GPU, prefetch"))
}
