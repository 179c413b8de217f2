package rocprof_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/internal/formats/rocprof"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/trace"
)

var (
	hipTrace = rocprof.Options{HIPCalls: true, Ranges: true}
	hsaTrace = rocprof.Options{HSACalls: true, HSAWork: true}
)

func traceOf(name string, batches ...*trace.Batch) *trace.Reader {
	var data bytes.Buffer
	w := trace.NewWriter(&data, trace.Run{Simulated: 1})
	w.Catalog.Processes, w.Catalog.Threads = []trace.Process{{PID: 70}, {PID: 80}}, []trace.Thread{{Process: 1, TID: 71}, {Process: 2, TID: 81}}
	w.Catalog.GPUs = []trace.GPU{{Number: 1, Product: "AMD Instinct MI210", Architecture: "gfx90a", ComputeUnits: 104}}
	w.Catalog.Agents = []trace.Agent{{Node: 3, GPU: 1}}
	w.Catalog.Kernels = []trace.Kernel{{Symbol: name, VGPRs: 8, SGPRs: 16}, {Symbol: "plain", VGPRs: 4, AGPRs: 4, SGPRs: 8}}
	for _, b := range batches {
		must(0, w.Write(b))
	}
	must(0, w.Close(trace.Ending{End: 1 << 60}))
	return must(trace.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len())))
}

func work(process, correlation, submit, start, end int64, call string) trace.Work {
	return trace.Work{Submit: submit, Start: start, End: end, Process: trace.ProcessID(process), Thread: trace.ThreadID(process), GPU: 1, Stream: process,
		Correlation: correlation, Call: call}
}

func dispatch(w trace.Work, kernel trace.KernelID) trace.Dispatch {
	return trace.Dispatch{Work: w, Kernel: kernel, Queue: 1, GridX: 64, GridY: 4, GridZ: 1, WorkgroupX: 16, WorkgroupY: 2, WorkgroupZ: 1, LDSBytes: 512}
}

// example has two processes. In the first, the later launch runs first, and is in an earlier chunk.
func example(name string) *trace.Reader {
	owned := work(1, 1, 10_100, 50_000, 53_500, "hipLaunchKernel")
	owned.Ranges = "outer\x00step \"1\""
	return traceOf(name, &trace.Batch{
		Calls: []trace.Call{
			{Start: 10_000, End: 12_000, Thread: 1, Correlation: 1, Name: "hipLaunchKernel", Arguments: `numBlocks={4,2,1}, ptr=0x1->0x2, name="a, \"b"`},
			{Start: 20_000, End: 20_400, Thread: 1, Correlation: 2, Name: "hipLaunchKernel"},
			{Start: 30_000, End: 33_000, Thread: 2, Correlation: 1, Name: "hipMemcpy"},
			{Start: 31_000, End: 32_000, Thread: 2, Correlation: 2, Name: "hsa_signal_load_relaxed", Arguments: "signal=0x10, return=1"},
			{Start: 90_000, Thread: 2, Correlation: 3, Name: "hipFree"},
		},
		Ranges: []trace.Range{{Start: 9_000, End: 15_000, Thread: 1, Name: "step \"1\""}, {Start: 16_000, End: 16_000, Thread: 1, Name: "mark", Kind: trace.Mark},
			{Start: 17_000, End: 18_000, Thread: 2, Name: "across", Kind: trace.Overlap}},
		Dispatches: []trace.Dispatch{dispatch(work(1, 2, 20_100, 25_000, 25_500, "hipLaunchKernel"), 2)},
		Copies:     []trace.Copy{{Work: work(2, 1, 30_100, 40_000, 45_000, "hipMemcpy"), Bytes: 8, Destination: 1}},
	}, &trace.Batch{Dispatches: []trace.Dispatch{dispatch(owned, 1), dispatch(work(2, 0, 60_000, 61_000, 62_000, ""), 2), dispatch(work(2, 0, 70_000, 0, 0, ""), 2)}})
}

func write(t testing.TB, r *trace.Reader, o rocprof.Options) (stem string) {
	t.Helper()
	stem = filepath.Join(t.TempDir(), "out")
	var set outfile.Set
	defer set.Discard()
	must(0, rocprof.Write(&set, stem, r, o))
	must(0, set.Keep())
	return stem
}

func text(path string) string { return string(must(os.ReadFile(path))) }

func query(stem, sql string) string {
	return strings.TrimSpace(string(must(exec.Command("sqlite3", stem+".db", sql).Output())))
}

func TestWhichFilesAreWritten(t *testing.T) {
	for want, o := range map[string]rocprof.Options{
		"csv":                               {Timestamps: true},
		"csv db json stats.csv sysinfo.txt": {Stats: true},
		"db json sysinfo.txt":               {Ranges: true},
		"copy_stats.csv db hip_stats.csv json stats.csv sysinfo.txt":               hipTrace,
		"copy_stats.csv csv db hsa_stats.csv json stats.csv sysinfo.txt":           hsaTrace,
		"copy_stats.csv db hip_stats.csv hsa_stats.csv json stats.csv sysinfo.txt": {HIPCalls: true, HSACalls: true},
	} {
		stem := write(t, example("k()"), o)
		expect(t, "files", strings.ReplaceAll(strings.Join(must(filepath.Glob(stem+"*")), " "), stem+".", ""), want)
	}
}

func TestLayouts(t *testing.T) {
	r := example("_Z1kIfEvi")
	expect(t, "plain", text(write(t, r, rocprof.Options{BaseNames: true})+".csv"),
		`Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,wave_size,sig,obj
0,"k",3,1,0,70,71,256,32,512,0,8,0,16,64,0x0,0x0
1,"plain.kd",3,1,1,70,71,256,32,512,0,4,4,8,64,0x0,0x0
0,"plain.kd",3,1,0,80,81,256,32,512,0,4,4,8,64,0x0,0x0
1,"plain.kd",3,1,1,80,81,256,32,512,0,4,4,8,64,0x0,0x0
`)
	stem := write(t, r, hsaTrace)
	expect(t, "row", strings.Split(text(stem+".csv"), "\n")[1], `0,"void k<float>(int) [clone .kd]",3,1,0,70,71,256,32,512,0,8,0,16,64,"0x0","0x0",10100,50000,53500,53500,3500`)
	expect(t, "statistics", text(stem+".stats.csv"), `"Name","Calls","TotalDurationNs","AverageNs","Percentage"
"void k<float>(int) [clone .kd]",1,3500,3500,70.0
"plain.kd",2,1500,750,30.0
`)
	expect(t, "HSA", query(stem, "SELECT Name, count(*), args FROM HSA GROUP BY 1"), "hsa_dispatch|3|\nhsa_signal_load_relaxed|1|(0x10) = 1")
	stem = write(t, r, rocprof.Options{HIPCalls: true, Rename: true, Keep: func(index int64, _ trace.GPU, _ string) bool { return index == 0 }})
	expect(t, "OPS", query(stem, `SELECT o.Name, "roctx-range", h.args FROM OPS o JOIN HIP h USING ("Index"); SELECT count(*) FROM OPS`),
		`void k<float>(int)|step "1"|( numBlocks({4,2,1}) ptr(0x2) name("a, \"b"))`+"\n2")
	expect(t, "renamed", strings.Contains(text(stem+".json"), `,{"ph":"X","name":"step \"1\"","pid":9,"tid":1,"ts":"50","dur":"3",`), true)
}

func describeWork(r *trace.Reader, withCalls bool) (lines string) {
	describe := func(name string, w trace.Work) {
		if !withCalls {
			w.Call = ""
		}
		if w.End != 0 {
			lines += fmt.Sprintln(formats.Text(name), r.Process(w.Process).PID, r.Thread(w.Thread).TID, r.GPU(w.GPU), w.Start, w.End, w.Call)
		}
	}
	for _, d := range all[trace.Dispatch](r) {
		describe(analysis.KernelName(r.Kernel(d.Kernel)), d.Work)
	}
	for _, c := range all[trace.Copy](r) {
		if withCalls {
			describe(c.Direction(), c.Work)
		}
	}
	return lines
}

func TestImportGivesBackWhatWasWritten(t *testing.T) {
	r := example("void k<" + strings.Repeat(`"a", \`, 1200) + "\n\xff>(int)")
	for suffixes, o := range map[string]rocprof.Options{".csv .json .db": hsaTrace, ".json .db": hipTrace} {
		stem := write(t, r, o)
		expect(t, "valid JSON", json.Valid([]byte(text(stem+".json"))), true)
		expect(t, "sound database", query(stem, "PRAGMA integrity_check"), "ok")
		expect(t, "rows of statistics", len(records(stem+".stats.csv")), 3)
		for suffix := range strings.FieldsSeq(suffixes) {
			in := open(t, stem+suffix)
			expect(t, suffix, describeWork(in.Reader, o.HIPCalls), describeWork(r, o.HIPCalls))
			expect(t, "simulated", in.Simulated(), true)
			if !o.Ranges {
				continue
			}
			var got []string
			for _, e := range all[trace.Range](in.Reader) {
				got = append(got, fmt.Sprint(e.Name, e.Kind, e.End-e.Start))
			}
			expect(t, "ranges", strings.Join(got, ","), `step "1"0 6000,mark2 0,across1 1000`)
			expect(t, "owner", all[trace.Dispatch](in.Reader)[1].Ranges, `step "1"`)
		}
		must(0, os.Remove(stem+".sysinfo.txt"))
		expect(t, "the JSON's own description", open(t, stem+".json").GPUs[0], trace.GPU{Number: 1, Product: "AMDInstinctMI210", Architecture: "gfx90a", ComputeUnits: 104})
		expect(t, "simulated", open(t, stem+".json").Simulated() && open(t, stem+".db").Simulated(), true)
	}
}

func TestWritesWhatRocprofWrote(t *testing.T) {
	for _, theirs := range []string{sample(t, "v1-gunrock-stats/results"), sample(t, "v1-matmul-systrace/result")} {
		rocminfo := strings.TrimPrefix(text(theirs+".sysinfo.txt"), "CMD: rocminfo\n")
		o := rocprof.Options{Stats: true, ROCmInfo: []byte(rocminfo)}
		same := []string{".stats.csv", ".sysinfo.txt"}
		if strings.HasSuffix(theirs, "result") {
			o.HIPCalls, o.HSAWork, same = true, true, append(same, ".hip_stats.csv", ".copy_stats.csv")
		}
		ours := write(t, open(t, theirs+".db").Reader, o)
		for _, suffix := range same {
			expect(t, suffix, text(ours+suffix), text(theirs+suffix))
		}
		if schema := "SELECT sql FROM sqlite_schema WHERE name IN ('HIP', 'COPY') OR sql LIKE '%arch_vgpr%' ORDER BY name"; o.HIPCalls {
			expect(t, "tables", strings.HasPrefix(query(ours, schema), query(theirs, schema)), true)
		} else {
			expect(t, "table", query(ours, schema), query(theirs, schema))
			expect(t, "header and GPU", fmt.Sprint(records(ours + ".csv")[0], records(ours + ".csv")[1][:3]), fmt.Sprint(records(theirs + ".csv")[0], records(theirs + ".csv")[1][:3]))
		}
	}
}

const events = 500_000

func largeTrace() *trace.Reader {
	var batches []*trace.Batch
	for i := range int64(events / 2) {
		if i%4096 == 0 {
			batches = append(batches, &trace.Batch{})
		}
		b, at := batches[len(batches)-1], 3_599_977_333_000_000+7001*i
		b.Calls = append(b.Calls, trace.Call{Start: at, End: at + 3000, Thread: 1, Correlation: i + 1, Name: "hipLaunchKernel",
			Arguments: "function_address=0x55658e3dad80, numBlocks={4096,1,1}, dimBlocks={256,1,1}, args=0x7ffd5226b830, sharedMemBytes=0, stream=0x5565bf868510"})
		b.Dispatches = append(b.Dispatches, dispatch(work(1, i+1, at+500, at+5000, at+9000+i%100, "hipLaunchKernel"), trace.KernelID(1+i%2)))
	}
	return traceOf("_Z6smoothIfLi3EEvPT_PKS0_i", batches...)
}

func BenchmarkWrite(b *testing.B) {
	r := largeTrace()
	for _, test := range []struct {
		name   string
		events float64
		rocprof.Options
	}{{"csv", events / 2, rocprof.Options{Timestamps: true}}, {"stats", events / 2, rocprof.Options{Stats: true}}, {"hip-trace", events, hipTrace}} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				var set outfile.Set
				must(0, rocprof.Write(&set, filepath.Join(b.TempDir(), "out"), r, test.Options))
				set.Discard()
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/test.events*1e6, "s/Mevents")
		})
	}
}

func BenchmarkImport(b *testing.B) {
	r := largeTrace()
	kernels, calls := write(b, r, rocprof.Options{Stats: true}), write(b, r, hipTrace)
	for name, path := range map[string]string{"csv": kernels + ".csv", "json-kernels": kernels + ".json", "json-calls": calls + ".json", "db": calls + ".db"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(must(os.Stat(path)).Size())
			for b.Loop() {
				open(b, path)
			}
		})
	}
}
