package analysis

import (
	"fmt"
	"testing"

	"github.com/roclens/roclens/trace"
)

// BenchmarkAdd times what the recorder pays for each event.
func BenchmarkAdd(b *testing.B) {
	const events = 4096
	var calls, ranges, plain, owned, graphs trace.Batch
	var names, paths []string
	for i := range 8 {
		names = append(names, fmt.Sprint("hipFunction", i))
		paths = append(paths, "epoch"+trace.RangeSeparator+"step"+trace.RangeSeparator+names[i])
	}
	for i := range int64(events) {
		start := 1 + 10*i
		calls.Calls = append(calls.Calls, trace.Call{Start: start, End: start + 5, Thread: 1, Name: names[i%8]})
		ranges.Ranges = append(ranges.Ranges, trace.Range{Start: start, End: start + 5, Thread: 1, Name: names[i%8]})
		d := trace.Dispatch{Work: trace.Work{Start: start, End: start + 5, Process: 1, GPU: 1}, Kernel: trace.KernelID(1 + i%2)}
		plain.Dispatches = append(plain.Dispatches, d)
		inRange, inGraph := d, d
		inRange.Ranges, inGraph.Graph, inGraph.Node = paths[i%8], 1, 1+i%64
		owned.Dispatches, graphs.Dispatches = append(owned.Dispatches, inRange), append(graphs.Dispatches, inGraph)
	}
	for _, test := range []struct {
		name  string
		batch *trace.Batch
	}{{"calls", &calls}, {"ranges", &ranges}, {"dispatches", &plain}, {"in ranges", &owned}, {"in graphs", &graphs}} {
		b.Run(test.name, func(b *testing.B) {
			src := NewLiveSummary().AddSource("", &trace.Catalog{Processes: make([]trace.Process, 1), Threads: make([]trace.Thread, 1),
				GPUs: make([]trace.GPU, 1), Kernels: []trace.Kernel{{Symbol: "a"}, {Symbol: "b"}}})
			for b.Loop() {
				src.Add(test.batch)
				src.Settle(10 * events)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/events, "ns/event")
		})
	}
}
