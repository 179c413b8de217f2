package cli

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/roclens/roclens/trace"
)

var update = flag.Bool("update", false, "rewrite the expected outputs in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"roclens": func() { Main().Exit() }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: *update, Setup: writeTraces})
}

// writeTraces gives each script small.rlens, whose numbers can be checked by eye, cut.rlens, and the traces of writeDomains.
func writeTraces(env *testscript.Env) error {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Program: "app", Start: 1000, Domains: "kernels,copies,hip,ranges"})
	w.Catalog.Processes = []trace.Process{{PID: 100, Name: "app"}}
	w.Catalog.Threads = []trace.Thread{{Process: 1, TID: 101, Name: "app"}}
	w.Catalog.GPUs = []trace.GPU{{Product: "AMD Instinct MI210", Architecture: "gfx90a", ComputeUnits: 104, PCIAddress: "0000:01:00.0"}}
	w.Catalog.Kernels = []trace.Kernel{{Symbol: "_ZN6solver5tiledIdLi128EEEvPT_", VGPRs: 72, AGPRs: 16, SGPRs: 64}, {Symbol: "plain", VGPRs: 4, SGPRs: 16}}
	work := func(start, end, correlation int64, call string) trace.Work {
		return trace.Work{Submit: 1000 + 1000*correlation, Start: start, End: end, Process: 1, GPU: 1, Stream: 1, Thread: 1, Correlation: correlation, Call: call}
	}
	dispatch := func(kernel trace.KernelID, start, end, correlation int64) trace.Dispatch {
		return trace.Dispatch{Work: work(start, end, correlation, "hipLaunchKernel"), Kernel: kernel, Queue: 1,
			GridX: 1024, GridY: 1, GridZ: 1, WorkgroupX: 256, WorkgroupY: 1, WorkgroupZ: 1, LDSBytes: 2048}
	}
	unfinished := dispatch(2, 0, 0, 4)
	unfinished.InFlight = 1
	w.Catalog.Libraries = []trace.Library{{Process: 1, Path: "/opt/rocm-6.3.3/lib/libamdhip64.so.6.3.60303"}}
	err := w.Write(&trace.Batch{
		Calls: []trace.Call{
			{Start: 2000, End: 2500, Thread: 1, Correlation: 1, Name: "hipMemcpyAsync"},
			{Start: 3000, End: 3100, Thread: 1, Correlation: 2, Name: "hipLaunchKernel"},
			{Start: 4000, End: 4300, Thread: 1, Correlation: 3, Name: "hipLaunchKernel"},
			{Start: 5000, End: 5200, Thread: 1, Correlation: 4, Name: "hipLaunchKernel"},
			{Start: 6000, End: 6900, Thread: 1, Correlation: 5, Name: "hipMalloc", Result: 2, Error: "hipErrorOutOfMemory"},
		},
		Ranges:     []trace.Range{{Start: 1500, End: 7500, Thread: 1, Name: "step, \"one\""}, {Start: 7000, End: 7000, Thread: 1, Name: "@mark", Kind: trace.Mark}},
		Dispatches: []trace.Dispatch{dispatch(1, 19400, 49400, 3), dispatch(1, 10000, 20000, 2), unfinished},
		Copies:     []trace.Copy{{Work: work(4000, 8000, 1, "hipMemcpyAsync"), Bytes: 65536, Destination: 1}},
		Losses:     []trace.Loss{{Cause: "kernels or copies that had not finished when their process ended", Count: 1}},
	})
	err = cmp.Or(err, w.Close(trace.Ending{End: 61000, Signal: 9}))
	return cmp.Or(err, writeDomains(env.WorkDir), os.WriteFile(filepath.Join(env.WorkDir, "small.rlens"), file.Bytes(), 0o644),
		os.WriteFile(filepath.Join(env.WorkDir, "cut.rlens"), file.Bytes()[:file.Len()-100], 0o644))
}
