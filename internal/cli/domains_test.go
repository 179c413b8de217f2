package cli

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/roclens/roclens/trace"
)

// writeDomains writes all.rlens, which has every kind of event, and running.rlens, whose program goes on.
func writeDomains(folder string) (err error) {
	for name, ending := range map[string]trace.Ending{"all.rlens": {End: 101_000}, "running.rlens": {End: 101_000, Running: 1}} {
		var file bytes.Buffer
		w := trace.NewWriter(&file, trace.Run{Program: "app", Start: 1000})
		defineDomains(w)
		err = cmp.Or(err, w.Write(hostEvents()), w.Write(gpuEvents()), w.Write(systemEvents()), w.Close(ending),
			os.WriteFile(filepath.Join(folder, name), file.Bytes(), 0o644))
	}
	return err
}

func defineDomains(w *trace.Writer) {
	w.Catalog.Processes = []trace.Process{{PID: 100, Name: "app"}, {PID: 200, Name: "worker"}}
	w.Catalog.Threads = []trace.Thread{{Process: 1, TID: 101, Name: "app"}, {Process: 2, TID: 201, Name: "worker"}}
	w.Catalog.GPUs = []trace.GPU{{Architecture: "gfx90a"}, {Number: 1, Architecture: "gfx90a"}}
	w.Catalog.Kernels = []trace.Kernel{{Symbol: "_Z5scalePfi"}, {Symbol: "__omp_offloading_fe00_1a2b__Z5solvePdi_l42"}, {Symbol: "_Z6launchv", Label: "=axpy\x1b[2J"}}
	w.Catalog.Frames = []trace.Frame{{Library: "/lib/libc.so.6", Address: 0x2724a}, {Caller: 1, Function: "main", File: "app.cpp", Line: 30},
		{Caller: 2, Function: "_Z4stepi", File: "app.cpp", Line: 12}}
}

func hostEvents() *trace.Batch {
	return &trace.Batch{
		Calls: []trace.Call{
			{Start: 2000, End: 5000, Thread: 1, Correlation: 1, Name: "hipMalloc", Arguments: "ptr=0x10, size=4096"},
			{Start: 2100, End: 2600, Thread: 1, Correlation: 2, Name: "hsa_amd_memory_pool_allocate", Result: 4104, Error: "HSA_STATUS_ERROR_OUT_OF_RESOURCES"},
			{Start: 2700, End: 4200, Thread: 1, Correlation: 3, Name: "hsa_signal_create"},
			{Start: 6000, End: 7000, Thread: 1, Correlation: 4, Name: "hipGraphLaunch"},
			{Start: 8000, End: 8400, Thread: 2, Correlation: 1, Name: "ncclAllReduce"},
			{Start: 9000, Thread: 2, Correlation: 2, Name: "ncclSend"},
		},
		Ranges: []trace.Range{
			{Start: 1500, End: 9500, Thread: 1, Name: "step"},
			{Start: 5000, End: 7000, Thread: 1, Name: "step"},
			{Start: 5500, End: 5500, Thread: 1, Name: "step", Kind: trace.Mark},
			{Start: 7000, End: 8000, Thread: 1, Name: "target data", Marker: trace.OpenMP, Bytes: 8000},
			{Start: 8000, End: 8500, Thread: 2, Name: "=axpy\x1b[2J", Marker: trace.Kokkos},
		},
		Syncs: []trace.Sync{
			{Time: 7100, Thread: 1, Correlation: 5, Event: 1, Stream: 1, RecordedStream: trace.NoStream},
			{Time: 7200, Thread: 1, Correlation: 6, Kind: trace.StreamWait, Event: 1, Recorded: 7100, RecordedStream: 1},
			{Time: 7300, Thread: 1, Correlation: 7, Kind: trace.HostWait, Event: 1, Stream: trace.NoStream, Recorded: 7100, RecordedStream: 1},
		},
		Collectives: []trace.Collective{
			{Start: 8000, End: 8400, Thread: 2, Correlation: 1, Name: "ncclAllReduce", Bytes: 1 << 20, Communicator: 1, Rank: 1, Ranks: 2, Peer: -1, Stream: 1},
			{Start: 9000, Thread: 2, Correlation: 2, Name: "ncclSend", Bytes: 512, Communicator: 1, Rank: 1, Ranks: 2, Stream: 1},
		},
	}
}

// GPU 0 has one process, and is busy for 20 of the 50 µs from 10 to 60. GPU 1 has two, and is busy for 6 of the same 50.
func gpuEvents() *trace.Batch {
	work := func(process trace.ProcessID, gpu trace.GPUID, startµs, endµs, node int64, ranges ...string) trace.Work {
		return trace.Work{Submit: 6000, Start: 1000 * startµs, End: 1000 * endµs, Process: process, GPU: gpu, Stream: 1, Thread: trace.ThreadID(process),
			Graph: min(node, 1), Node: node, Ranges: strings.Join(ranges, trace.RangeSeparator)}
	}
	withStack := work(1, 1, 10, 14, 1, "step", "step")
	withStack.Stack = 3
	return &trace.Batch{
		Dispatches: []trace.Dispatch{
			{Work: withStack, Kernel: 1},
			{Work: work(1, 1, 20, 26, 1, "step"), Kernel: 1},
			{Work: work(1, 1, 55, 60, 0, "step", "lost"), Kernel: 2},
			{Work: work(2, 2, 10, 12, 0, "=axpy\x1b[2J"), Kernel: 3},
		},
		Copies: []trace.Copy{
			{Work: work(1, 1, 14, 16, 2, "step", "step"), Bytes: 24_000, Destination: 1, Memory: trace.Pinned, Parts: 1},
			{Work: work(1, 1, 26, 29, 2, "step"), Bytes: 300_000, Destination: 1, Fill: 1, Engine: trace.KernelEngine},
			{Work: work(1, 2, 56, 60, 0, "step", "target data"), Bytes: 8000, Destination: 2, Memory: trace.Pageable, Parts: 2},
		},
	}
}

func systemEvents() *trace.Batch {
	held := func(time int64, process trace.ProcessID, gpu trace.GPUID, bytes int64) trace.Sample {
		return trace.Sample{Time: time, Process: process, GPU: gpu, Metric: trace.AllocatedBytes, Value: bytes}
	}
	sensor := func(time int64, metric string, value int64) trace.Sample {
		return trace.Sample{Time: time, GPU: 1, Metric: metric, Value: value}
	}
	return &trace.Batch{
		Allocations: []trace.Allocation{
			{Start: 3000, End: 70_000, Process: 1, Thread: 1, GPU: 1, Address: 0x7f0000001000, Bytes: 4096, Call: "hipMalloc"},
			{Start: 4000, Process: 1, Thread: 1, GPU: 1, Address: 0x7f0000002000, Bytes: 2048, Call: "hipMalloc"},
			{Start: 4500, Process: 1, Thread: 1, Address: 0x1000, Bytes: 1024, Runtime: 1},
			{Start: 5000, Process: 2, Thread: 2, GPU: 2, Address: -1, Bytes: 1024, Call: "hipMemCreate"},
		},
		Samples: []trace.Sample{
			held(70_000, 1, 1, 2048), held(3000, 1, 1, 4096), held(4000, 1, 1, 6144), held(4500, 1, 0, 1024), held(5000, 2, 2, 1024),
			sensor(10_000, "power_microwatts", 100e6), sensor(20_000, "power_microwatts", 300e6), sensor(10_001, "shader_clock_hertz", 1700e6),
			sensor(10_002, "memory_clock_hertz", 1600e6), sensor(10_003, "temperature_millicelsius", 65_500),
			sensor(10_004, "memory_temperature_millicelsius", 70_000), sensor(10_005, "vram_used_bytes", 3<<30), sensor(10_006, "busy_percent", 80),
		},
		Activities: []trace.Activity{
			{Start: 9000, End: 9800, Process: 1, GPU: 1, Kind: trace.Scratch, Name: "scratch allocation", Bytes: 1 << 20},
			{Start: 11_000, End: 13_000, Process: 1, GPU: 1, Kind: trace.Driver, Name: "page migration", Bytes: 2 << 20, Detail: "page fault"},
			{Start: 1200, End: 1200, Process: 1, GPU: 1, Kind: trace.Code, Name: "code object load", Bytes: 5000, Detail: "file:///app#offset=8192&size=5000"},
			{Start: 28_000, End: 40_000, Kind: trace.Pause, Name: "pause"},
			{Start: 35_000, End: 50_000, Process: 1, Kind: trace.Pause, Name: "pause", Detail: "roctxProfilerPause"},
		},
	}
}
