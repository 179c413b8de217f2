package cli

import (
	"bytes"
	"cmp"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/internal/advice"
	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/diff"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/trace"
)

// drawDisorder makes events that agree with each other in nothing: they overlap, lack ends, and name what is not there.
func drawDisorder(t *rapid.T, rank int64) analysis.Input {
	number := func(most int64) int64 { return rapid.Int64Range(0, most).Draw(t, "number") }
	one := func(names ...string) string { return rapid.SampledFrom(names).Draw(t, "name") }
	span := func() (start, end int64) {
		start = 1 + 1000*number(3000)
		return start, min(1, number(9)) * (start + 1000*number(400))
	}
	call := func() string {
		return one("hipLaunchKernel", "hipMemcpy", "hipMemcpyAsync", "hipDeviceSynchronize", "hipStreamSynchronize", "hipEventSynchronize", "hipMalloc", "hipFree", "hipModuleLoad", "")
	}
	work := func() trace.Work {
		w := trace.Work{Submit: 1000 * number(3000), Process: trace.ProcessID(number(2)), GPU: trace.GPUID(number(3)), Stream: number(3) - 1,
			Thread: trace.ThreadID(number(3)), Correlation: number(20), Call: call(), Ranges: one("", "step", "step\x00map to in f:1"), Graph: number(1)}
		if w.Start, w.End = span(); w.End == 0 {
			w.Start = 0
		}
		return w
	}
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Start: 1, Rank: rank, Ranks: 2, Clock: 1 + number(1), StartUnix: 1})
	w.Catalog.Processes, w.Catalog.Threads = []trace.Process{{PID: 1}}, []trace.Thread{{Process: 1, TID: 1}, {Process: 1, TID: 2}}
	w.Catalog.GPUs = []trace.GPU{{Architecture: "gfx90a", ComputeUnits: 104}, {Number: trace.Unknown}}
	w.Catalog.Kernels = []trace.Kernel{{Symbol: "k", VGPRs: 256}, {Symbol: "ncclDevKernel_Generic", VGPRs: trace.Unknown}}
	var b trace.Batch
	for range number(60) {
		start, end := span()
		thread := trace.ThreadID(number(3))
		b.Calls = append(b.Calls, trace.Call{Start: start, End: end, Thread: thread, Correlation: number(20), Name: call()})
		b.Dispatches = append(b.Dispatches, trace.Dispatch{Work: work(), Kernel: trace.KernelID(number(3)), GridX: number(512), WorkgroupX: number(64), ScratchBytes: number(2) - 1})
		switch start, end = span(); number(6) {
		case 0:
			b.Copies = append(b.Copies, trace.Copy{Work: work(), Bytes: number(99) - 1, Destination: trace.GPUID(number(2)), Memory: trace.HostMemory(number(2))})
		case 1:
			b.Syncs = append(b.Syncs, trace.Sync{Time: start, Thread: thread, Correlation: number(20), Kind: trace.SyncKind(number(3)), Stream: number(2), Recorded: end, RecordedStream: number(2)})
		case 2:
			b.Activities = append(b.Activities, trace.Activity{Start: start, End: end, Kind: one(trace.Pause, trace.Driver, trace.Code), Name: one("code load", "page migration")})
		case 3:
			b.Collectives = append(b.Collectives, trace.Collective{Start: start, End: end, Thread: thread, Correlation: number(20), Name: "ncclAllReduce", Rank: rank, Ranks: number(2)})
		default:
			b.Ranges = append(b.Ranges, trace.Range{Start: start, End: end, Thread: thread, Name: one("step", "map to in f:1"), Kind: trace.RangeKind(number(2)), Marker: trace.Marker(number(1))})
		}
	}
	err := cmp.Or(w.Write(&b), w.Close(trace.Ending{End: 4e6}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err = cmp.Or(err, openErr); err != nil {
		t.Fatal(err)
	}
	return analysis.Input{Path: "disorder", Reader: r}
}

func TestAnalysesStandDisorder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inputs := []analysis.Input{drawDisorder(t, 0), drawDisorder(t, 1)}
		if _, err := diff.Compare(inputs[:1], inputs[1:], diff.DefaultLimits()); err != nil {
			t.Log(err) // it refuses a run without events
		}
		analysis.JoinRanks(inputs)
		for _, d := range analysis.Definitions {
			if err := report.CSV(io.Discard, d.Table(inputs)); err != nil {
				t.Fatal(d.Name, err)
			}
		}
		found := advice.Advise(inputs)
		for _, f := range found.Findings {
			if f.Gain < 0 || f.Gain > found.Active {
				t.Fatalf("%s promises %d ns of %d", f.Rule, f.Gain, found.Active)
			}
		}
		for _, b := range analysis.Breakdowns(inputs[0]) {
			if min(b.Compute, b.Idle, b.Paused) < 0 {
				t.Fatalf("%+v", b)
			}
		}
	})
}
