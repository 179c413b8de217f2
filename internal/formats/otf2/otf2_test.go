package otf2

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/trace"
)

const (
	mainThread = "Thread 11 main"
	stream     = "GPU 3 stream 2"
)

func TestRegionsKeepTheirTimesHoweverTheyOverlap(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var batch trace.Batch
		var want []string
		for i := range rapid.IntRange(0, 30).Draw(t, "events") {
			start := rapid.Int64Range(10, 40).Draw(t, "start")
			end, name := start+rapid.Int64Range(0, 15).Draw(t, "length"), fmt.Sprint("name ", i)
			switch rapid.IntRange(0, 5).Draw(t, "kind") {
			case 0:
				batch.Calls = append(batch.Calls, trace.Call{Start: start, End: end, Thread: 1, Name: name})
				want = append(want, visit(mainThread, name, start, end))
			case 1:
				batch.Ranges = append(batch.Ranges, trace.Range{Start: start, End: end, Thread: 1, Name: name})
				want = append(want, visit(mainThread, name, start, end))
			case 2:
				batch.Ranges = append(batch.Ranges, trace.Range{Start: start, End: end, Thread: 1, Name: name, Kind: trace.Overlap})
				want = append(want, visit(mainThread+" overlapping ranges", name, start, end))
			case 3:
				batch.Ranges = append(batch.Ranges, trace.Range{Start: start, Thread: 1, Name: name})
				want = append(want, visit(mainThread, name+" (unfinished)", start, start))
			case 4:
				batch.Copies = append(batch.Copies, trace.Copy{Work: kernelAt(start, end).Work, Destination: 1})
				want = append(want, visit(stream, "host_to_device", start, end))
			default:
				batch.Dispatches = append(batch.Dispatches, kernelAt(start, end))
				want = append(want, visit(stream, "k()", start, end))
			}
		}
		expectVisits(t, printed(t, folder, newTrace(t, newCatalog(), batch)), want)
	})
}

func TestDefinitionsAttributesAndMetrics(t *testing.T) {
	catalog, launched, imported := newCatalog(), kernelAt(300, 400), kernelAt(500, 600)
	catalog.Run = trace.Run{Simulated: 1, Start: 90, StartUnix: 1e18}
	launched.Correlation, launched.GridX, launched.GridY, launched.GridZ = 7, 1024, 2, 1
	imported.Stream, imported.Queue, imported.LDSBytes, imported.ScratchBytes = trace.NoStream, trace.Unknown, trace.Unknown, trace.Unknown
	text := printed(t, t.TempDir(), newTrace(t, catalog, trace.Batch{
		Calls:       []trace.Call{{Start: 100, End: 200, Thread: 1, Correlation: 7, Name: "ncclAllReduce", Result: trace.Unknown}},
		Collectives: []trace.Collective{{Start: 100, End: 200, Thread: 1, Correlation: 7, Bytes: 4096}},
		Dispatches:  []trace.Dispatch{launched, imported, kernelAt(0, 0)},
		Allocations: []trace.Allocation{{Start: 110, End: 900, Process: 1, GPU: 1, Bytes: 64}, {Start: 120, End: 130, Process: 1, GPU: 1}},
		Activities:  []trace.Activity{{Start: 140, End: 150, Kind: trace.Pause, Name: "paused"}},
		Samples:     []trace.Sample{{Time: 160, GPU: 1, Metric: "temperature_millicelsius", Value: -5}},
		Losses:      []trace.Loss{{Cause: "calls", Count: 3}},
	}))
	const allocations = "GPU 3 allocations"
	expectVisits(t, text, []string{visit(mainThread, "ncclAllReduce", 100, 200), visit(stream, "k()", 300, 400), visit("GPU 3 kernels", "k()", 500, 600),
		visit(stream, "k() (unfinished)", 5, 5), visit("Host pause", "paused", 140, 150), visit(allocations, "allocate", 110, 110),
		visit(allocations, "allocate", 120, 120), visit(allocations, "free", 130, 130), visit(allocations, "free", 900, 900)})
	for _, want := range []string{formats.Simulated, "Global Offset: 5, Length: 895, Date: 2001-09-", `(Aka. "_Z1kv"`, `"missing: calls"`,
		`"Process 10 app (simulated)"`, "Type: ACCELERATOR_STREAM", `Unit: "millicelsius"`, `("temperature_millicelsius" <0>; INT64; -5)`,
		`("bytes" <2>; INT64; 4096), ("category" <0>; STRING; "rccl_api"`,
		`("grid_x" <7>; INT64; 1024), ("grid_y" <8>; INT64; 2), ("lds_bytes" <13>; INT64; 0), ("scratch_bytes" <14>; INT64; 0), ("correlation" <1>; INT64; 7)`} {
		if !strings.Contains(text, want) {
			t.Errorf("otf2-print does not show %s", want)
		}
	}
	if strings.Contains(text, "; -1)") {
		t.Error("an absent value is given as -1")
	}
}

func TestLongNamesAndManyChunks(t *testing.T) {
	catalog := newCatalog()
	catalog.Kernels[0].Symbol = strings.Repeat(`f<"a", b>(`, 700) + "\xff"
	var batch trace.Batch
	var want []string
	for i := range int64(20000) {
		batch.Calls = append(batch.Calls, trace.Call{Start: 1 + i, End: 2 + i, Thread: 1, Correlation: i, Name: "hipFree"})
		want = append(want, visit(mainThread, "hipFree", 1+i, 2+i))
	}
	for i, name := range "abcde" {
		long := strings.Repeat(string(name), trace.MaxTextBytes-i)
		batch.Ranges = append(batch.Ranges, trace.Range{Start: 1, End: 1, Thread: 1, Name: long, Kind: trace.Mark})
		want = append(want, visit(mainThread, long, 1, 1))
	}
	batch.Dispatches = append(batch.Dispatches, kernelAt(10, 20))
	want = append(want, visit(stream, formats.Text(catalog.Kernels[0].Symbol), 10, 20))
	expectVisits(t, printed(t, t.TempDir(), newTrace(t, catalog, batch)), want)
}

func TestANameIsCutToFitAChunk(t *testing.T) {
	name := storable("a\x00" + strings.Repeat("é", definitionChunkBytes))
	record := fields{}.record(defineString, fields{}.ref(undefined-1).text(name))
	if !(&chunks{size: definitionChunkBytes}).fits(len(record)) || !strings.HasPrefix(name, "a\uFFFDé") || !strings.HasSuffix(name, "é…") {
		t.Errorf("%d bytes are left, from %q to %q", len(name), name[:8], name[len(name)-8:])
	}
}

func TestManyLocationsNeedFewDescriptorsAndLittleMemory(t *testing.T) {
	catalog := newCatalog()
	var batch trace.Batch
	var want []string
	catalog.Threads = nil
	for tid := range int64(200) {
		catalog.Threads = append(catalog.Threads, trace.Thread{Process: 1, TID: tid + 1})
		for start := int64(1); start < 200; start += 2 {
			batch.Calls = append(batch.Calls, trace.Call{Start: start, End: start + 1, Thread: trace.ThreadID(tid + 1), Name: "hipFree"})
			want = append(want, visit(fmt.Sprint("Thread ", tid+1), "hipFree", start, start+1))
		}
	}
	r, folder := newTrace(t, catalog, batch), t.TempDir()
	var limit syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 32, Max: limit.Max})); err != nil {
		t.Fatal(err)
	}
	defer func(bytes int) {
		maxBufferedBytes, _ = bytes, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}(maxBufferedBytes)
	maxBufferedBytes = 300 << 10
	expectVisits(t, printed(t, folder, r), want)
}

func TestAnOlderArchiveGoesOnlyByForceAndThenWhole(t *testing.T) {
	folder := t.TempDir()
	older := newTrace(t, newCatalog(), trace.Batch{Dispatches: []trace.Dispatch{kernelAt(10, 20), kernelAt(15, 25)}})
	newer := newTrace(t, newCatalog(), trace.Batch{Dispatches: []trace.Dispatch{kernelAt(30, 40)}})
	if err := errors.Join(export(folder, older, false), os.WriteFile(filepath.Join(folder, "run/notes.txt"), nil, 0o666),
		os.Remove(filepath.Join(folder, "run.otf2")), os.Remove(filepath.Join(folder, "run.def"))); err != nil {
		t.Fatal(err)
	}
	if err := export(folder, newer, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("without force: %v", err)
	}
	expectVisits(t, printed(t, folder, newer), []string{visit(stream, "k()", 30, 40)})
	var left []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		left = append(left, path)
		return err
	})
	if got := strings.Join(left, " "); err != nil || got != ". run run/0.def run/0.evt run/notes.txt run.def run.otf2" {
		t.Errorf("the folder has %s (%v)", got, err)
	}
}

// BenchmarkWrite has three calls for each kernel.
func BenchmarkWrite(b *testing.B) {
	var batch trace.Batch
	now := int64(1e14)
	for range 250_000 {
		for _, name := range []string{"hipGetDevice", "hipGetLastError", "hipLaunchKernel"} {
			now += 300 + now%97
			batch.Calls = append(batch.Calls, trace.Call{Start: now, End: now + 200, Thread: 1, Correlation: int64(len(batch.Calls)), Name: name})
		}
		d := kernelAt(now+5000, now+5800)
		d.Submit, d.Correlation, d.GridX, d.WorkgroupX = now, int64(len(batch.Calls)-1), 1<<20, 256
		batch.Dispatches = append(batch.Dispatches, d)
	}
	r, folder := newTrace(b, newCatalog(), batch), b.TempDir()
	for b.Loop() {
		if err := export(folder, r, true); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/Mevents")
}
