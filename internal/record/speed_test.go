package record

import (
	"io"
	"math/rand/v2"
	"testing"

	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// BenchmarkKernels is the recorder's cost for a kernel of a graph, from the ring to the file.
func BenchmarkKernels(b *testing.B) {
	const inRing = 2048
	r := newRig()
	r.store.writer = trace.NewWriter(io.Discard, trace.Run{})
	put(r.a, probe.RecordContext, 0, probe.ContextRecord{Time: 1, Serial: 1, Graph: 8}, "")
	r.drain()
	r.clock.latest, r.past = 1<<62, 1<<62
	random, time := rand.New(rand.NewPCG(1, 2)), uint64(100)
	for done := 0; done < b.N; done += inRing {
		b.StopTimer()
		origin := probe.Origin{Caller: 1<<probe.SerialShift | uint64(done), Call: 1<<probe.FunctionShift | 4096, Context: 1}
		for i := range uint64(inRing) {
			time += 30 + random.Uint64N(20)
			put(r.a, probe.RecordDispatch, testGPU, probe.DispatchRecord{Work: probe.Work{Ticket: i, Time: time, Origin: origin}, Kernel: 64, Node: uint32(i%64 + 1),
				Grid: [3]uint32{1, 1, 1}, Workgroup: [3]uint16{1, 1, 1}}, "")
			end(r.a, i, time+random.Uint64N(10), time+20)
		}
		b.StartTimer()
		r.drain()
		r.settled = int64(time)
	}
}
