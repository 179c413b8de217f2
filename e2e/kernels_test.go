package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/trace"
)

const toleranceNS = 1000

func near(a, b int64) bool { return max(a-b, b-a) <= toleranceNS }

// expectLedgersKernels checks that the trace has each kernel that ran, once, and no other.
func (sh *shell) expectLedgersKernels(atLeast int) []row {
	sh.Helper()
	type identity struct {
		symbol    string
		pid, gpu  int
		grid      [3]uint32
		workgroup [3]uint16
	}
	ledger, rows := sh.ledger(device.KindKernel), sh.table("dispatches")
	if len(ledger) < atLeast || len(rows) != len(ledger) {
		sh.Fatalf("the ledger has %d kernels and the trace %d; want the same, and at least %d", len(ledger), len(rows), atLeast)
	}
	slices.SortFunc(ledger, func(a, b device.Entry) int { return cmp.Compare(a.Start, b.Start) })
	unmatched := map[identity][]device.Entry{}
	for _, e := range ledger {
		id := identity{e.Name, e.PID, e.GPU, e.Grid, e.Workgroup}
		unmatched[id] = append(unmatched[id], e)
	}
	for _, r := range rows {
		id := identity{r.Symbol, int(r.PID), *r.GPU, [3]uint32{r.GridX, r.GridY, r.GridZ}, [3]uint16{r.WorkgroupX, r.WorkgroupY, r.WorkgroupZ}}
		candidates := unmatched[id]
		i := slices.IndexFunc(candidates, func(e device.Entry) bool { return near(e.Start, r.Start) && near(e.End, r.End) })
		if i < 0 {
			sh.Fatalf("the ledger has no kernel like %+v; the next is %+v", r, candidates[:min(1, len(candidates))])
		}
		copy(candidates[1:], candidates[:i])
		unmatched[id] = candidates[1:]
	}
	sh.expectNoLosses()
	return rows
}

func TestKernelsMatchTheLedger(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		for name, test := range map[string]struct {
			simFlags string
			program  []string
			kernels  int
		}{
			"example":         {"", []string{s.hip("pipeline")}, 360},
			"full queue":      {"--kernel-time 5us", []string{s.hip("hip_work"), "backlog"}, 40000},
			"graph":           {"", []string{s.hip("hip_work"), "graph"}, 40},
			"long run":        {"--kernel-time 30ms", []string{s.hip("hip_work"), "spaced"}, 12},
			"worker threads":  {"", []string{"env", "AMD_DIRECT_DISPATCH=0", s.hip("pipeline")}, 360},
			"two processes":   {"", []string{"sh", "-c", `"$0" & "$0"; wait`, s.hip("pipeline")}, 720},
			"write indexes":   {"", []string{built("hsa_work"), "write_indexes"}, 11},
			"shared signal":   {"--kernel-time 20us", []string{built("hsa_work"), "shared_signal"}, 101},
			"restarts of HSA": {"", []string{built("hsa_work"), "restarts"}, 10},
		} {
			t.Run(name, func(t *testing.T) {
				sh := newShell(t, s)
				sh.run(simulated(test.simFlags, test.program...)...)
				sh.expectLedgersKernels(test.kernels)
			})
		}
	})
}

func TestDispatchDetails(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		sh.run(simulated("", s.hip("hip_work"), "shapes")...)
		byGrid := map[uint32]row{}
		for _, r := range sh.expectLedgersKernels(7) {
			if !strings.HasPrefix(r.Name, "__amd_rocclr_") {
				byGrid[r.GridX] = r
			}
		}
		tiled := byGrid[16]
		expect(t, "name", tiled.Name, "void solver::tiled<double, 128>(double*)")
		expect(t, "LDS", tiled.LDS, 128*8+512)
		// Each kind is allocated in blocks: of 4, of 8 for both vector kinds together, and of 16.
		expect(t, "registers", [3]int64{tiled.VGPRs, tiled.AGPRs, tiled.SGPRs}, [3]int64{72, 16, 64})
		for grid, want := range map[uint32]struct {
			stream int
			call   string
		}{
			64: {0, "hipLaunchKernel"}, 16: {1, "hipLaunchKernel"}, 3 * 64: {2, "hipLaunchKernel"}, 4 * 64: {1, "hipLaunchKernel"},
			5 * 64: {2, "hipExtLaunchKernel"}, 6 * 64: {3, "hipLaunchKernel"}, 7 * 64: {2, "hipLaunchCooperativeKernel"},
		} {
			expect(t, fmt.Sprint("stream of grid ", grid), *byGrid[grid].Stream, want.stream)
			expect(t, fmt.Sprint("call of grid ", grid), byGrid[grid].Call, want.call)
		}
		expect(t, "one stream's queue", byGrid[16].Queue, byGrid[4*64].Queue)
		expect(t, "two streams share a queue", byGrid[16].Queue == byGrid[3*64].Queue, false)
	})
}

// expectOwnThreads checks programs whose grids are (thread, its launch count).
func expectOwnThreads(t *testing.T, rows []row) {
	t.Helper()
	tids := map[uint32]int64{}
	distinct := map[int64]bool{}
	for _, r := range rows {
		if strings.HasPrefix(r.Name, "__amd_rocclr_") {
			continue
		}
		tids[r.GridX] = cmp.Or(tids[r.GridX], r.TID)
		if distinct[r.TID] = true; r.TID != tids[r.GridX] {
			t.Fatalf("thread %d launched %+v", tids[r.GridX], r)
		}
	}
	expect(t, "launching threads", len(distinct), 8)
}

func TestEightThreads(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		sh.run(simulated("", s.hip("hip_work"), "threads")...)
		rows := sh.expectLedgersKernels(40000)
		expectOwnThreads(t, rows)

		type callID struct{ tid, correlation int64 }
		calls, r := map[callID]trace.Call{}, sh.open()
		for batch := range trace.Events[trace.Call](r, trace.Always) {
			for _, c := range batch {
				calls[callID{r.Thread(c.Thread).TID, c.Correlation}] = c
			}
		}
		for _, d := range rows {
			c := calls[callID{d.TID, d.Correlation}]
			// A thread's first call makes its stream.
			if d.Name == "plain(int*)" && (c.Name != "hipLaunchKernel" || d.Correlation != int64(d.GridY)+1 || c.Start > d.Start+toleranceNS) {
				t.Fatalf("%+v was not launched by %+v", d, c)
			}
		}

		sh.run(simulated("", built("hsa_work"), "one_small_queue")...)
		expectOwnThreads(t, sh.expectLedgersKernels(16000))
	})
}

func TestEightGPUs(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		sh.run(simulated("--gpus 8 --kernel-time 10us", s.hip("hip_work"), "every_gpu")...)
		sh.expectLedgersKernels(36)
		ran := map[int]int64{}
		for _, e := range sh.ledger(device.KindKernel) {
			ran[e.GPU] += e.End - e.Start
		}
		gpus := sh.table("gpus")
		expect(t, "GPUs", len(gpus), 8)
		for i, g := range gpus {
			expect(t, "number", *g.GPU, i)
			expect(t, fmt.Sprintf("GPU %d busy for %d ns, near %d", i, g.Busy, ran[i]), near(g.Busy, ran[i]), true)
		}

		// A GPU keeps its number in a program that sees no other.
		sh.run(simulated("--gpus 4", "env", "ROCR_VISIBLE_DEVICES=2", s.hip("hip_work"), "every_gpu")...)
		expect(t, "GPU", *sh.expectLedgersKernels(1)[0].GPU, 2)
	})
}

func TestOpenMP(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		out := sh.run(simulated("", built("openmp"))...)
		expect(t, "runtimes loaded", strings.Count(out.stdout, "runtime "), 1)
		expectIn(t, out.stdout, "runtime "+s.libraries)
		expectIn(t, out.stderr, "omp target in main:20")
		sh.expectLedgersKernels(5)
		var directions []string
		for _, c := range sh.table("copies") {
			if c.Bytes == 800000 {
				directions = append(directions, c.Direction)
			}
		}
		expect(t, "copies of the array", fmt.Sprint(directions), "[host_to_device device_to_host]")
	})
}

func TestProgramStillReadsItsOwnTimes(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		out := sh.run(simulated("--kernel-time 7us", built("hsa_work"), "reused_signal")...)
		sh.expectLedgersKernels(201)
		lines := strings.Split(out.stdout, "\n")
		for i, e := range sh.ledger(device.KindKernel)[:200] {
			var start, end int64
			if _, err := fmt.Sscanf(lines[i], "ran %d %d", &start, &end); err != nil || !near(start, e.Start) || !near(end, e.End) {
				t.Fatalf("the program says %q of %+v", lines[i], e)
			}
		}
	})
}

func TestNoExtraPacketsOrInterrupts(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		program := []string{built("hsa_work"), "one_small_queue"}
		sh.run(append([]string{"roclens", "sim", "--ledger", ledgerFile, "--"}, program...)...)
		untraced := sh.ledger(device.KindTotals)[0]
		sh.run(simulated("", program...)...)
		traced := sh.ledger(device.KindTotals)[0]
		expect(t, "enough packets", untraced.Packets > 16000, true)
		expect(t, "packets", traced.Packets, untraced.Packets)
		expect(t, "interrupts", traced.Interrupts, untraced.Interrupts)
	})
}

func TestKilledProgram(t *testing.T) {
	onEveryStack(t, func(t *testing.T, s stack) {
		sh := newShell(t, s)
		out := sh.try(simulated("", s.hip("hip_work"), "killed_after_waiting")...)
		expect(t, "signal", out.status.Signal(), syscall.SIGKILL)
		sh.expectLedgersKernels(100)

		out = sh.try(simulated("--kernel-time 1h", s.hip("hip_work"), "killed_while_waiting")...)
		expectIn(t, out.stderr, "ended by SIGKILL", "Missing (1): kernels or copies that had not finished")
		expect(t, "unfinished kernels", sh.byName("kernels")["plain(int*)"].Unfinished, 1)
		expect(t, "unfinished waits", sh.byName("calls")["hipDeviceSynchronize"].Unfinished, 1)
		expectIn(t, sh.run("roclens", "report", traceFile, "--table", "dispatches", "--format", "json").stdout, `"end_ns":null`)
	})
}
