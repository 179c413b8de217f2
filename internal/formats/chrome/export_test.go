package chrome

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/trace"
)

var longName = strings.Repeat(`k<"a", b>\`+"\n", 700)

// The process has a pid that is also a GPU's number.
func recorded(t testing.TB, batches ...trace.Batch) *trace.Reader {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Program: "app", Start: 1000, StartUnix: 1.7e18, Simulated: 1})
	w.Catalog = trace.Catalog{Processes: []trace.Process{{PID: 1, Name: "app"}}, Threads: []trace.Thread{{Process: 1, TID: 1, Name: "main"}},
		GPUs:    []trace.GPU{{Number: 0, Product: "MI250", Architecture: "gfx90a", ComputeUnits: 104}, {Number: 1}},
		Kernels: []trace.Kernel{{Symbol: "scale(float*)", VGPRs: 8, SGPRs: 16}, {Symbol: longName + "\xff", VGPRs: 4}}, Notes: []trace.Note{{Text: "a note"}}}
	var err error
	for i := range batches {
		err = cmp.Or(err, w.Write(&batches[i]))
	}
	err = cmp.Or(err, w.Close(trace.Ending{}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err := cmp.Or(err, openErr); err != nil {
		t.Fatal(err)
	}
	return r
}

func exported(t testing.TB, r *trace.Reader) []byte {
	var out bytes.Buffer
	if err := Export(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

var mixed = trace.Batch{
	Calls: []trace.Call{{Start: 1100, End: 1201, Thread: 1, Correlation: 1, Name: "hipExtModuleLaunchKernel", Arguments: `f="x"`},
		{Start: 1300, End: 1400, Thread: 1, Correlation: 2, Name: "hsa_init", Result: 4096, Error: "HSA_STATUS_ERROR"},
		{Start: 9000, Thread: 1, Correlation: 3, Name: "hipDeviceSynchronize", Result: trace.Unknown}},
	Ranges: []trace.Range{{Start: 1000, End: 1250, Thread: 1, Name: "step"}, {Start: 5000, End: 9500, Thread: 1, Name: "load", Kind: trace.Overlap, Marker: trace.Kokkos, Bytes: 5},
		{Start: 6000, End: 6000, Thread: 1, Name: "mark", Kind: trace.Mark}, {Start: 8000, Thread: 1, Name: "open", Marker: trace.PyTorch}},
	Dispatches: []trace.Dispatch{
		{Work: trace.Work{Submit: 1150, Start: 2001, End: 3003, Process: 1, GPU: 1, Stream: 2, Thread: 1, Correlation: 1, Call: "hipExtModuleLaunchKernel", Ranges: "step", Graph: 1, Node: 2},
			Kernel: 1, Queue: 1, GridX: 1000, GridY: 2, GridZ: 1, WorkgroupX: 256, WorkgroupY: 1, WorkgroupZ: 1, LDSBytes: 64},
		{Work: trace.Work{Submit: 1260, Start: 2500, End: 3500, Process: 1, GPU: 1, Stream: 2, Thread: 1}, Kernel: 2, Queue: trace.Unknown, LDSBytes: trace.Unknown, ScratchBytes: trace.Unknown},
		{Work: trace.Work{Submit: 4000, Process: 1, GPU: 2, Stream: trace.NoStream}, Kernel: 1, Queue: 3}},
	Copies: []trace.Copy{{Work: trace.Work{Start: 2000, End: 2600, Process: 1, GPU: 1, Stream: 2}, Bytes: 64, Source: 1, Engine: trace.Unknown, Memory: trace.Pinned},
		{Work: trace.Work{Start: 2700, End: 2800, Process: 1, GPU: 1}, Bytes: 1, Source: 1, Destination: 2, Engine: trace.Unknown},
		{Work: trace.Work{Start: 2900, End: 2950, Process: 1, GPU: 2}, Bytes: 2, Destination: 2, Fill: 1, Engine: trace.Unknown},
		{Work: trace.Work{Start: 3000, End: 3001, Process: 1, Stream: trace.NoStream}, Bytes: trace.Unknown, Source: trace.Unknown, Destination: trace.Unknown, Engine: trace.Unknown}},
	Collectives: []trace.Collective{{Start: 1500, End: 1600, Thread: 1, Name: "ncclAllReduce", Bytes: 8, Communicator: 2, Rank: 3, Ranks: 4, Peer: -1, Stream: trace.NoStream}},
	Samples:     []trace.Sample{{Time: 1000, GPU: 2, Metric: "power_microwatts", Value: 5}, {Time: 1001, Process: 1, Metric: trace.AllocatedBytes, Value: 6}},
	Activities:  []trace.Activity{{Start: 7000, End: 7500, Kind: trace.Pause, Name: "pause"}, {Start: 7001, End: 7002, Process: 1, GPU: 1, Kind: trace.Code, Name: "code load", Bytes: 9, Detail: "file://a"}},
	Losses:      []trace.Loss{{Cause: "a full disk", Count: 4}},
}

func TestExportComesBack(t *testing.T) {
	before := recorded(t, mixed)
	var zipped bytes.Buffer
	if err := ExportGzipped(&zipped, before); err != nil {
		t.Fatal(err)
	}
	r := open(t, write(t, zipped.String()))
	r.Run.Origin, before.Kernels[1].Symbol = "", formats.Text(before.Kernels[1].Symbol)
	same(t, []trace.Run{r.Run}, before.Run)
	same(t, r.Processes, before.Processes...)
	same(t, r.Threads, before.Threads...)
	same(t, r.GPUs, before.GPUs...)
	same(t, r.Kernels, before.Kernels...)
	same(t, r.Notes, before.Notes...)
	same(t, r.Losses(), mixed.Losses...)
	same(t, all[trace.Call](r), mixed.Calls...)
	same(t, all[trace.Range](r), mixed.Ranges...)
	same(t, all[trace.Dispatch](r), mixed.Dispatches...)
	same(t, all[trace.Copy](r), mixed.Copies...)
	same(t, all[trace.Collective](r), mixed.Collectives...)
	same(t, all[trace.Sample](r), mixed.Samples...)
	same(t, all[trace.Activity](r), mixed.Activities...)
}

func TestPythonReadsTheExport(t *testing.T) {
	const script = `
import decimal, json, sys
trace = json.load(sys.stdin, parse_float=decimal.Decimal)
events = trace["traceEvents"]
assert trace["schemaVersion"] == 1 and trace["distributedInfo"]["rank"] == 3 and trace["deviceProperties"][0]["numSms"] == 104
assert all(value != -1 for e in events for value in e.get("args", {}).values())
work = [e for e in events if e.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
assert not any(a is not b and (a["pid"], a["tid"]) == (b["pid"], b["tid"]) and a["ts"] <= b["ts"] < a["ts"] + a["dur"] for a in work for b in work)
assert all(e["pid"] != 1 for e in work if "device" in e["args"])
first, second = work[:2]
assert (first["ts"] * 1000, first["dur"] * 1000, first["args"]["grid"], first["args"]["stream"]) == (2001, 1002, [4, 2, 1], 2)
assert len(second["name"]) > 7000
call, = [e for e in events if e.get("cat") == "cuda_runtime" and e["args"]["correlation"] == first["args"]["correlation"]]
start, end = [e for e in events if e.get("cat") == "ac2g"]
assert start["id"] == end["id"] == call["args"]["correlation"] and call["ts"] <= start["ts"] <= call["ts"] + call["dur"]
assert all(end[key] == first[key] for key in ("pid", "tid", "ts"))
`
	python := exec.CommandContext(t.Context(), "python3", "-c", script)
	python.Stdin = bytes.NewReader(exported(t, recorded(t, mixed)))
	if out, err := python.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// launches are as many calls as kernels.
func launches(t testing.TB, events int64) *trace.Reader {
	var b trace.Batch
	for i := range events / 2 {
		at := 1e13 + 5003*i
		b.Calls = append(b.Calls, trace.Call{Start: at, End: at + 2500, Thread: 1, Correlation: i + 1, Name: "hipLaunchKernel"})
		b.Dispatches = append(b.Dispatches, trace.Dispatch{Work: trace.Work{Submit: at + 100, Start: at + 4000, End: at + 8000, Process: 1, GPU: 1, Thread: 1,
			Correlation: i + 1, Call: "hipLaunchKernel"}, Kernel: 1, Queue: 1, GridX: 1 << 20, GridY: 1, GridZ: 1, WorkgroupX: 256, WorkgroupY: 1, WorkgroupZ: 1})
	}
	return recorded(t, b)
}

func TestManyBuffersComeBack(t *testing.T) {
	before := launches(t, 4*maxWaiting)
	same(t, all[trace.Dispatch](open(t, write(t, string(exported(t, before))))), all[trace.Dispatch](before)...)
}

func BenchmarkExportMillion(b *testing.B) {
	r := launches(b, 1e6)
	for b.Loop() {
		if err := Export(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkImport(b *testing.B) {
	path := write(b, string(exported(b, launches(b, 2e5))))
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	for b.Loop() {
		open(b, path)
	}
}
