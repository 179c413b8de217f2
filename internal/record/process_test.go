package record

import (
	"bytes"
	"slices"
	"testing"
	"unsafe"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A rig is a process with two thread rings in plain memory, and clocks that count nanoseconds.
type rig struct {
	*process
	a, b  *ring
	store *store
}

func put[T any](r *ring, kind uint16, value uint32, body T, text string) {
	record := append(bytes.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&body)), unsafe.Sizeof(body))), text...)
	record = append(record, make([]byte, -len(record)&7)...)
	*(*probe.Head)(unsafe.Pointer(&record[0])) = probe.Head{Kind: kind, Words: uint16(len(record) / 8), Value: value + uint32(len(text))}
	putBytes(r, record)
}

func putBytes(r *ring, data []byte) {
	copy(r.memory[probe.PageBytes+r.shared.Head%probe.RingBytes:], data)
	r.shared.Head += uint64(len(data))
}

const testGPU = 1

func newRig() rig {
	clock := &hostClock{read: func() int64 { return 1e9 }}
	clock.add(1, 1)
	clock.add(1e9, 1e9)
	rings := [3]*ring{}
	for i := range rings {
		rings[i] = newRing(uint32(i), make([]byte, probe.BlockBytes))
	}
	p := newProcess(newOutput(trace.Run{}, allDomains, Filter{}, clock), rings[0])
	store, _ := newStore(&disk{room: 1 << 30}, trace.Run{}, p.catalog)
	p.summary = analysis.NewLiveSummary().AddSource("", p.catalog)
	p.sinks = []sink{store, p.summary}
	for i, r := range rings[1:] {
		p.threads = append(p.threads, &threadRing{ring: r, p: p})
		put(p.control, probe.RecordThread, 0, probe.ThreadRecord{Serial: uint32(i + 1)}, "")
		put(r, probe.RecordRingTaken, uint32(i+1), probe.Head{}, "")
	}
	put(p.control, probe.RecordGPU, testGPU, probe.GPURecord{}, "")
	put(p.control, probe.RecordClock, testGPU, probe.ClockRecord{Ticks: 1, NS: 1}, "")
	put(p.control, probe.RecordClock, testGPU, probe.ClockRecord{Ticks: 1e9, NS: 1e9}, "")
	put(p.control, probe.RecordKernel, 0, probe.KernelRecord{Address: 64, Time: 1}, "first.kd")
	return rig{p, rings[1], rings[2], store}
}

func launch(r *ring, ticket, time uint64) {
	put(r, probe.RecordDispatch, testGPU, probe.DispatchRecord{Work: probe.Work{Ticket: ticket, Time: time}, Kernel: 64}, "")
}

func end(r *ring, ticket, start, end uint64) {
	put(r, probe.RecordDone, probe.OutcomeGPUTicks, probe.DoneRecord{Ticket: ticket, Start: start, End: end}, "")
}

func TestEndsMayBeReadFirstOrTwice(t *testing.T) {
	r := newRig()
	end(r.a, 7, 200, 300)
	put(r.control, probe.RecordRangeStop, 0, probe.RangeRecord{ID: 5, Time: 90}, "")
	r.drain()
	launch(r.b, 7, 100)
	end(r.b, 7, 200, 300)
	put(r.b, probe.RecordRangeStart, 0, probe.RangeRecord{ID: 5, Time: 50}, "across")
	r.drain()
	r.drain()
	r.finish()
	if d := r.batch.Dispatches; len(d) != 1 || d[0].Start != 200 || d[0].End != 300 || len(r.losses) != 0 {
		t.Errorf("dispatches %+v, losses %v", d, r.losses)
	}
	if want := []trace.Range{{Start: 50, End: 90, Thread: 1, Name: "across", Kind: trace.Overlap}}; !slices.Equal(r.batch.Ranges, want) {
		t.Errorf("ranges %+v", r.batch.Ranges)
	}
}

func TestReusedKernelAddress(t *testing.T) {
	r := newRig()
	launch(r.a, 1, 100)
	put(r.control, probe.RecordKernel, 0, probe.KernelRecord{Address: 64, Time: 150}, "second.kd")
	launch(r.a, 2, 200)
	end(r.a, 1, 110, 120)
	end(r.a, 2, 210, 220)
	r.drain()
	for i, want := range []string{"first", "second"} {
		if got := r.catalog.Kernel(r.batch.Dispatches[i].Kernel).Symbol; got != want {
			t.Errorf("dispatch %d is of %q", i, got)
		}
	}
}

func TestImpossibleStampsAreLosses(t *testing.T) {
	r := newRig()
	for ticket, stamps := range [][2]uint64{{0, 0}, {6e8, 5e8}, {1e8, 2e8}, {6e8, 1 << 62}} {
		launch(r.a, uint64(ticket), 5e8)
		end(r.a, uint64(ticket), stamps[0], stamps[1])
	}
	r.drain()
	if r.losses[lossStamps] != 4 || slices.ContainsFunc(r.batch.Dispatches, func(d trace.Dispatch) bool { return d.End != 0 }) {
		t.Errorf("dispatches %+v, losses %v", r.batch.Dispatches, r.losses)
	}
}

func TestBlitLayouts(t *testing.T) {
	const from, to = 0x7f0000001000, 0x7f0000900000
	for name, test := range map[string]struct {
		arguments [16]uint64
		want      uint64
	}{
		"6.0":     {[16]uint64{from, to, 3, 16, 251, 3}, 1003},
		"6.1":     {[16]uint64{from, to, 3, 16, 1003, 4<<32 | 3, to + 16 + 1000}, 1003},
		"6.3":     {[16]uint64{from, to, 1003, 4<<32 | 3, to + 1000}, 1003},
		"unknown": {[16]uint64{from, to, 5, 1003, 9000, 77}, 0},
	} {
		b := blit{BlitRecord: probe.BlitRecord{Arguments: test.arguments}}
		got, known := b.bytes(&probe.DispatchRecord{Grid: [3]uint32{256, 1, 1}, Workgroup: [3]uint16{256, 1, 1}})
		if known != (test.want != 0) || known && got != test.want {
			t.Errorf("%s: %d bytes, known: %v", name, got, known)
		}
	}
}

// Whatever a program writes in its rings, the recorder reads to their end and can store the result.
func FuzzRings(f *testing.F) {
	seed := newRig()
	put(seed.a, probe.RecordCall, 3, probe.CallRecord{Start: 5, End: 9}, "")
	put(seed.a, probe.RecordCall, 3|1<<16, probe.CallRecord{Start: 15, End: 19}, "")
	put(seed.a, probe.RecordPush, 0, probe.MarkerRecord{Time: 20}, "a range's text")
	put(seed.a, probe.RecordPop, 0, probe.MarkerRecord{Time: 30}, "")
	put(seed.a, probe.RecordBlit, 0, probe.BlitRecord{}, "")
	launch(seed.a, 1, 100)
	put(seed.a, probe.RecordCopy, 0, probe.CopyRecord{Bytes: 8, Source: probe.Place{GPU: testGPU}}, "")
	end(seed.a, 1, 110, 120)
	put(seed.a, probe.RecordCollective, 7, probe.CollectiveRecord{Items: 4}, "")
	put(seed.a, probe.RecordCallWithArguments, 3, probe.CallWithArguments{Call: probe.CallRecord{Start: 25, End: 29}, WordCount: 1}, "a word, ")
	put(seed.a, probe.RecordSkipped, probe.MarkerOpenmp, probe.SkippedRecord{Count: 2}, "")
	put(seed.a, probe.RecordScope, 0, probe.ScopeRecord{Time: 40, Marker: probe.MarkerOpenmp, Kind: probe.ScopeTask, Site: 70}, "")
	put(seed.a, probe.RecordRangeStart, 0, probe.RangeRecord{Time: 41, ID: 1}, "started")
	put(seed.a, probe.RecordContext, 0, probe.ContextRecord{Time: 42, Serial: 1, Graph: 8}, "F\x00\x00\x00\x00\x00\x00\x00")
	put(seed.a, probe.RecordScopeEnd, 0, probe.ScopeRecord{Time: 43, Marker: probe.MarkerOpenmp, Kind: probe.ScopeTask}, "")
	put(seed.a, probe.RecordTransfer, probe.CopierHost, probe.TransferRecord{Asked: probe.CopyRecord{Bytes: 8}, End: 50}, "")
	put(seed.control, probe.RecordLibrary, 0, probe.LibraryRecord{Start: 64, End: 128}, "no such library")
	put(seed.control, probe.RecordMemory, probe.MemoryAllocated, probe.MemoryRecord{Address: 64, Bytes: 8}, "")
	put(seed.control, probe.RecordSync, probe.SyncStreamWaits, probe.SyncRecord{Event: 8}, "")
	put(seed.control, probe.RecordActivity, 0, probe.ActivityRecord{Start: 5, End: 9}, "")
	put(seed.control, probe.RecordDriver, 0, probe.DriverRecord{Recorded: 1}, "9 5 -1 1000 0\n")
	put(seed.control, probe.RecordPause, 1, probe.MarkerRecord{Time: 60}, "")
	written := func(r *ring) []byte { return r.memory[probe.PageBytes:][:r.shared.Head] }
	f.Add(written(seed.control)[32:], written(seed.a), uint32(2))
	f.Fuzz(func(t *testing.T, control, thread []byte, inCall uint32) {
		r := newRig()
		putBytes(r.control, control[:min(len(control), 1<<16)&^7])
		putBytes(r.a, thread[:min(len(thread), 1<<16)&^7])
		r.a.shared.CallFunction, r.a.shared.CallStart = inCall, 1
		r.drain()
		r.finish()
		r.flush()
		if _, err := r.store.close(trace.Ending{}); err != nil || r.a.tail != r.a.shared.Head {
			t.Errorf("read %d of %d bytes: %v", r.a.tail, r.a.shared.Head, err)
		}
	})
}
