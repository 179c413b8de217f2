package analysis

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/trace"
)

const (
	jobStart    = int64(1e12)
	millisecond = int64(1e6)
)

// A builtRank has one process, thread and GPU. Kernel 1 computes, and the others communicate.
type builtRank struct {
	trace.Catalog
	trace.Batch
}

func buildRanks(n int) (ranks []*builtRank) {
	for i := range n {
		ranks = append(ranks, &builtRank{Catalog: trace.Catalog{
			Run:       trace.Run{Start: jobStart, Rank: int64(i), Ranks: int64(n), Host: "a", Clock: 1},
			Processes: []trace.Process{{PID: 7}}, Threads: []trace.Thread{{Process: 1, TID: 7}}, GPUs: []trace.GPU{{}},
			Kernels: []trace.Kernel{{Symbol: "solve"}, {Symbol: "ncclDevKernel_Generic"}, {Symbol: "ncclDevKernel_AllReduce_Sum"}}}})
	}
	return ranks
}

func (b *builtRank) kernel(id trace.KernelID, start, end int64) {
	b.Dispatches = append(b.Dispatches, trace.Dispatch{Kernel: id, Work: trace.Work{Submit: start - 10, Start: start, End: end, Process: 1, Thread: 1, GPU: 1}})
}

// collective makes a call that has returned before its kernel is launched, as within ncclGroupStart and ncclGroupEnd.
func (b *builtRank) collective(name string, communicator, rank, ranks, start, end int64) {
	b.Collectives = append(b.Collectives, trace.Collective{Start: start - 30, End: start - 20, Thread: 1, Name: name, Communicator: communicator, Rank: rank, Ranks: ranks})
	b.kernel(2, start, end)
}

func (b *builtRank) allReduce(start, end int64) {
	b.collective("ncclAllReduce", 1, b.Run.Rank, b.Run.Ranks, start, end)
}

func openRanks(t rapid.TB, ranks ...*builtRank) (inputs []Input, problems string) {
	for i, b := range ranks {
		var file bytes.Buffer
		w := trace.NewWriter(&file, b.Run)
		w.Catalog = b.Catalog
		err := cmp.Or(w.Write(&b.Batch), w.Close(trace.Ending{}))
		r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err := cmp.Or(err, openErr); err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, Input{Path: fmt.Sprint("trace", i), Reader: r})
	}
	return inputs, strings.Join(JoinRanks(inputs), "\n")
}

// expectColumns takes rows as in "1 2; 3 -", where a dash is absent.
func expectColumns(t *testing.T, inputs []Input, table, columns, want string) {
	t.Helper()
	d, _ := FindTable(table)
	made := d.Table(inputs)
	var rows []string
	for row := range made.Rows {
		var cells []string
		for name := range strings.FieldsSeq(columns) {
			if cell := row[made.ColumnIndex(name)]; cell.Absent {
				cells = append(cells, "-")
			} else {
				cells = append(cells, cmp.Or(cell.Text, fmt.Sprint(cell.Number)))
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	if got := strings.Join(rows, "; "); got != want {
		t.Errorf("%s (%s): got %q, want %q", table, columns, got, want)
	}
}

// Each host's clock has an origin of its own, and a rate that changes at every step.
func TestTrueOffsetIsWithinTheUncertainty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		between := func(low, high int64) int64 { return rapid.Int64Range(low, high).Draw(t, "") }
		ranks, hosts := buildRanks(int(between(2, 6))), between(2, 3)
		wallError, steps, meets := between(0, 1)*between(1, 50*millisecond), between(1, 12), between(0, 3) > 0
		ahead, lastStart := make([]int64, hosts), make([]int64, len(ranks))
		for h := range ahead {
			ahead[h] = between(-jobStart/2, 1e15)
		}
		for i, b := range ranks {
			h, off := int64(i)%hosts, cmp.Or(wallError, 1000*millisecond)
			b.Run.Host, b.Run.Clock, b.Run.UnixError = fmt.Sprint(h), h+1, wallError
			b.Run.Start, b.Run.StartUnix = jobStart+ahead[h], 1.7e18+between(-off, off)
		}
		var trueOffsets [][]int64
		var wait int64
		now := jobStart
		for range steps {
			pause := between(millisecond, 20_000*millisecond)
			for h := range ahead {
				ahead[h] += pause * between(-49, 49) / 1e6
			}
			now += pause
			for i := range ranks {
				lastStart[i] = now + between(0, millisecond/100)
			}
			end := slices.Max(lastStart) + between(1, millisecond/10)
			offsets := make([]int64, len(ranks))
			for i, b := range ranks {
				by := ahead[int64(i)%hosts]
				if offsets[i], wait = ahead[0]-by, wait+slices.Max(lastStart)-lastStart[i]; meets {
					b.allReduce(lastStart[i]+by, end+by)
				} else {
					b.kernel(1, lastStart[i]+by, end+by)
				}
			}
			trueOffsets = append(trueOffsets, offsets)
		}

		inputs, _ := openRanks(t, ranks...)
		for i, r := range ReadJob(inputs).Ranks {
			wait -= r.Wait
			if unknown := int64(i)%hosts != 0 && !meets && wallError == 0; unknown != (r.Uncertainty == trace.Unknown) {
				t.Fatalf("rank %d has the uncertainty %d", i, r.Uncertainty)
			}
			if byCollectives := r.AlignedBy() == "collectives"; byCollectives != (meets && int64(i)%hosts != 0) || r.CollectiveUncertainty > 2*drift(now-jobStart)+millisecond {
				t.Fatalf("rank %d is placed %+v", i, r.Placement)
			}
			for _, offsets := range trueOffsets {
				if off := offsets[i] - r.Offset; r.Uncertainty != trace.Unknown && max(off, -off) > min(r.Uncertainty, cmp.Or(r.CollectiveUncertainty, r.Uncertainty)) {
					t.Fatalf("rank %d is off by %d, and placed %+v", i, off, r.Placement)
				}
			}
			for rows := range trace.Events[trace.Dispatch](r.Input.Reader, trace.Always) {
				for n, d := range rows {
					if raw := ranks[i].Dispatches[n]; d.Start != raw.Start+r.Offset || d.End-d.Start != raw.End-raw.Start || d.Submit != raw.Submit+r.Offset {
						t.Fatalf("%+v became %+v", raw, d)
					}
				}
			}
		}
		if meets && wait != 0 {
			t.Fatalf("the waits are off by %d", wait)
		}
	})
}

func TestShiftMovesEveryTimeThatIsKnown(t *testing.T) {
	ranks := buildRanks(2)
	ranks[0].Run.StartUnix = 5000
	second := ranks[1]
	second.Run.Clock, second.Run.StartUnix = 2, 6000
	second.Calls = []trace.Call{{Start: jobStart, Thread: 1}}
	second.Syncs = []trace.Sync{{Time: jobStart + 5, Recorded: jobStart + 1, Event: 3}, {Time: jobStart + 6}}
	inputs, _ := openRanks(t, second, ranks[0])
	inputs[1].Window = trace.Window{From: jobStart + 1000, To: jobStart + 1006}
	expectColumns(t, inputs, "invocations", "rank start_ns end_ns", "1 1000000001000 -")
	expectColumns(t, inputs, "events", "time_ns recorded_ns event", "1000000001005 1000000001001 3; 1000000001006 - 0")
	expectColumns(t, inputs, "ranks", "rank offset_ns uncertainty_ns aligned_by", "0 0 0 same_clock; 1 1000 - wall_clock")
}

func TestWaitingIsSplitFromTransfer(t *testing.T) {
	ranks := buildRanks(4)
	for i, b := range ranks {
		rank := int64(i)
		b.kernel(1, jobStart, jobStart+1300)
		b.allReduce(jobStart+1000+100*rank, jobStart+1500)
		// Blocks of two, and then strides of two. They are far apart, so no other grouping could pass.
		block, stride := jobStart+millisecond*(1+rank/2), jobStart+millisecond*(3+rank%2)
		b.collective("ncclAllGather", 2, rank%2, 2, block+40*(rank%2), block+100)
		b.collective("ncclReduceScatter", 3, rank/2, 2, stride+70*(1-rank/2), stride+100)
		b.collective("ncclSend", 1, rank, 4, jobStart+5*millisecond, jobStart+5*millisecond+9)
		b.collective("ncclBroadcast", 1, rank, 4, jobStart+6*millisecond+20*rank, jobStart+6*millisecond+20*rank+30)
	}
	inputs, _ := openRanks(t, ranks...)
	expectColumns(t, inputs, "collective_waits", "name ranks collectives wait_ns transfer_ns last_rank",
		"ncclAllReduce 4 1 600 800 3; ncclAllGather 2 2 80 240 1; ncclReduceScatter 2 2 140 120 0; ncclBroadcast 4 1 80 40 3")
	expectColumns(t, inputs, "ranks", "compute_ns wait_ns exposed_wait_ns times_last", "1300 370 70 1; 1300 230 30 2; 1300 230 130 0; 1300 70 70 3")
	expectColumns(t, inputs[:1], "collectives", "rank communicator_rank", "0 0; 0 0; 0 0; 0 0; 0 0")

	for _, in := range inputs {
		in.Window = trace.Window{From: jobStart + 6*millisecond + 55, To: trace.Always.To}
	}
	expectColumns(t, inputs, "collective_runs", "rank sequence wait_ns", "2 2 20; 3 2 0")
	expectColumns(t, inputs[2:], "collective_runs", "rank sequence wait_ns", "2 2 -; 3 2 -") // the last may be among those missing
}

func TestKernelsAloneAreMatchedByOrder(t *testing.T) {
	for _, c := range []struct {
		name         string
		kernel       trace.KernelID
		clock, apart int64
		want         string
	}{
		{"one clock", 2, 1, 0, "0 same_clock 4000; 0 same_clock 0"},
		{"never at once", 2, 1, millisecond / 2, "0 same_clock -; 0 same_clock -"},
		{"a name that tells nothing", 2, 2, 9e9, "0 same_clock 4000; 0 wall_clock 0"},
		{"all-reduces", 3, 2, 9e9, "0 same_clock 4000; -9000000000 collectives 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			ranks := buildRanks(2)
			ranks[1].Run.Clock = c.clock
			for step := jobStart + millisecond; step <= jobStart+10*millisecond; step += millisecond {
				ranks[0].kernel(c.kernel, step, step+1000)
				ranks[1].kernel(c.kernel, step+400+c.apart, step+1000+c.apart)
			}
			inputs, _ := openRanks(t, ranks...)
			expectColumns(t, inputs, "ranks", "offset_ns aligned_by wait_ns", c.want)
		})
	}
}

func TestCollectivesThatNoClockCouldMeetDoNotAlign(t *testing.T) {
	ranks := buildRanks(2)
	ranks[1].Run.Clock = 2
	for i, b := range ranks {
		b.allReduce(jobStart+100, jobStart+200)
		b.allReduce(jobStart+millisecond<<i, jobStart+millisecond<<i+100)
	}
	inputs, _ := openRanks(t, ranks...)
	expectColumns(t, inputs, "ranks", "aligned_by uncertainty_ns", "same_clock 0; wall_clock -")
}

func TestMissingAndDoubledRanksAreTold(t *testing.T) {
	r := buildRanks(8)
	for want, ranks := range map[string][]*builtRank{
		"":                                    r,
		"there is no trace of rank 7":         r[:7],
		"there are no traces of ranks 0, 3-6": {r[7], r[1], r[2]},
		"rank 1 is in both trace1 and trace2, so the traces are added up, and not aligned or compared as ranks":                      {r[0], r[1], r[1]},
		"trace0 is from a job of 8 ranks and trace1 from one of 2, so the traces are added up, and not aligned or compared as ranks": {r[0], buildRanks(2)[1]},
	} {
		if inputs, got := openRanks(t, ranks...); got != want || IsJob(inputs) == strings.Contains(want, "added up") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOneRecorderAroundTheLauncher(t *testing.T) {
	b := buildRanks(1)[0]
	b.Run = trace.Run{Start: jobStart}
	b.Processes = []trace.Process{{PID: 7, Name: "mpirun"}, {PID: 8, Rank: 1, Ranks: 2}, {PID: 9, Ranks: 2}}
	for i := range b.Processes {
		b.kernel(1, jobStart+int64(i), jobStart+100)
		b.Dispatches[i].Process = trace.ProcessID(i + 1)
	}
	inputs, _ := openRanks(t, b)
	expectColumns(t, inputs, "dispatches", "pid rank", "7 -; 8 1; 9 0")
	expectColumns(t, inputs, "ranks", "rank compute_ns", "0 98; 1 99")
	expectColumns(t, inputs, "gpus", "rank", "-")
}
