package perfetto

import (
	"bytes"
	"io"
	"testing"

	"github.com/roclens/roclens/trace"
)

// BenchmarkExport has three calls for each kernel, from two threads.
func BenchmarkExport(b *testing.B) {
	const batches, launches = 125, 8000
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{})
	w.Catalog = catalog
	now, correlation := int64(1e14), int64(0)
	for n := range batches {
		var batch trace.Batch
		thread := trace.ThreadID(1 + n%2)
		for range launches {
			for _, name := range []string{"hipGetDevice", "hipGetLastError", "hipLaunchKernel"} {
				now, correlation = now+300+now%97, correlation+1
				batch.Calls = append(batch.Calls, trace.Call{Start: now, End: now + 200, Thread: thread, Correlation: correlation, Name: name})
			}
			d := kernel(now+5000, now+5800, correlation)
			d.Submit, d.Thread, d.GridX, d.WorkgroupX = now+100, thread, 1<<20, 256
			batch.Dispatches = append(batch.Dispatches, d)
		}
		if err := w.Write(&batch); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		r, err := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil || Export(io.Discard, r) != nil {
			b.Fatal("the export failed:", err)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/(4*batches*launches/1e6), "s/Mevents")
}
