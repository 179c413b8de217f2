package overview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/internal/advice"
	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/diff"
	"github.com/roclens/roclens/internal/query"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/internal/timeline"
	"github.com/roclens/roclens/trace"
)

const (
	start = int64(1<<60 + 1) // a float64 cannot hold it
	steps = 300
	// In this step, solve takes ten times as long.
	slowStep, stepTime = 77, int64(5_000_000)
)

// record makes a rank's trace. In each step it allocates, launches three kernels, copies, and frees.
func record(t testing.TB, rank, ranks, solve int64) []byte {
	var b trace.Batch
	for step := range int64(steps) {
		at := start + step*stepTime
		call := func(name string, from, to int64) int64 {
			b.Calls = append(b.Calls, trace.Call{Name: name, Start: at + from, End: at + to, Thread: 1, Correlation: int64(len(b.Calls) + 1)})
			return int64(len(b.Calls))
		}
		work := func(name string, from, length int64) trace.Work {
			return trace.Work{Call: name, Correlation: call(name, from, from+2000), Submit: at + from + 1000, Start: at + from + 3000, End: at + from + 3000 + length, Process: 1, Thread: 1, GPU: 1}
		}
		length := solve + step
		if step == slowStep {
			length *= 10
		}
		call("hipMalloc", 100, 1_000_000)
		b.Dispatches = append(b.Dispatches, trace.Dispatch{Kernel: 1, Work: work("hipLaunchKernel", 1_000_000, length)},
			trace.Dispatch{Kernel: 2, Work: work("hipLaunchKernel", 3_500_000, 50_000)}, trace.Dispatch{Kernel: 3, Work: work("hipLaunchKernel", 3_600_000, 700)})
		b.Copies = append(b.Copies, trace.Copy{Work: work("hipMemcpyAsync", 3_700_000, 30_000), Bytes: 1 << 20, Source: 1})
		call("hipFree", 3_800_000, 4_900_000)
		b.Ranges = append(b.Ranges, trace.Range{Name: "step", Start: at + 50, End: at + stepTime - 50, Thread: 1})
	}
	var file bytes.Buffer
	run := trace.Run{Program: "app", Start: start, Simulated: 1, Rank: rank, Ranks: ranks, Clock: 1, Domains: "kernels,copies,hip,ranges"}
	w := trace.NewWriter(&file, run)
	w.Catalog = trace.Catalog{Run: run, Processes: []trace.Process{{PID: 7}}, Threads: []trace.Thread{{Process: 1, TID: 7}}, GPUs: []trace.GPU{{Number: rank}},
		Kernels: []trace.Kernel{{Symbol: "solve"}, {Symbol: "ncclDevKernel_Generic"}, {Symbol: "<script>"}}, Notes: []trace.Note{{Text: "A GPU faulted."}}}
	if err := cmp.Or(w.Write(&b), w.Close(trace.Ending{End: start + steps*stepTime})); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func open(t testing.TB, files ...[]byte) (inputs []analysis.Input) {
	for i, file := range files {
		r, err := trace.NewReader(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, analysis.Input{Path: fmt.Sprintf("run/%d.rlens", i), Reader: r})
	}
	analysis.JoinRanks(inputs)
	return inputs
}

func single(t testing.TB) []analysis.Input { return open(t, record(t, 0, 0, 100_000)) }
func job(t testing.TB) []analysis.Input {
	return open(t, record(t, 0, 2, 100_000), record(t, 1, 2, 200_000))
}

// ask goes through JSON, as the page does.
func ask[Answer any](t testing.TB, o *Overview, name string, request any) (answer Answer) {
	t.Helper()
	body, _ := json.Marshal(request)
	got, err := o.Handlers()[name](t.Context(), body)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	text, err := json.Marshal(got)
	if err := cmp.Or(err, json.Unmarshal(text, &answer)); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return answer
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// terminal returns what a printer writes, without its padding and line breaks.
func terminal(t *testing.T, write func(io.Writer, report.Screen) error) string {
	var out strings.Builder
	if err := write(&out, report.Screen{Width: 10_000}); err != nil {
		t.Fatal(err)
	}
	return words(out.String())
}

func terminalTable(t *testing.T, name string, inputs []analysis.Input) string {
	d, _ := analysis.FindTable(name)
	return terminal(t, func(w io.Writer, s report.Screen) error { return report.Terminal(w, d.Table(inputs), s) })
}

func (g *Grid) words(details bool) string {
	heading := make(Row, len(g.Columns))
	for i, c := range g.Columns {
		heading[i].Text = c.Heading
	}
	var all []string
	for _, row := range append([]Row{heading}, g.Rows...) {
		for i, c := range g.Columns {
			if details || !c.Detail {
				all = append(all, row[i].Text)
			}
		}
	}
	return words(strings.Join(all, " "))
}

func expectIn(t *testing.T, whole string, parts ...string) {
	t.Helper()
	if part := words(strings.Join(parts, " ")); !strings.Contains(whole, part) {
		t.Errorf("%q is not in %.1000q", part, whole)
	}
}

func TestEveryTableIsTheTerminals(t *testing.T) {
	inputs := job(t)
	o := New(inputs, nil)
	snapshot, err := New(inputs, nil).Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range analysis.Definitions {
		if grid, found := snapshot["table/"+d.Name].(*Grid); found && grid.words(false) != terminalTable(t, d.Name, inputs) {
			t.Errorf("%s, in a snapshot, is %.500s", d.Name, grid.words(false))
		}
		for range 2 { // the second time, totals are held
			grid := ask[Grid](t, o, "table", TableRequest{Name: d.Name, Limit: 600})
			if got, want := grid.words(false), terminalTable(t, d.Name, inputs); !strings.HasPrefix(want, got) || grid.More != (got != want) {
				t.Errorf("%s, with more %v, is\n%.500s\nand in the terminal\n%.500s", d.Name, grid.More, got, want)
			}
		}
	}
}

func TestSectionsAreTheTerminals(t *testing.T) {
	inputs := single(t)
	o := New(inputs, nil)
	summary := terminal(t, func(w io.Writer, s report.Screen) error {
		return report.Summary(w, analysis.Summarize(inputs, analysis.NeedAllEvents), &advice.Advice{}, s)
	})
	gpu := ask[Breakdown](t, o, "breakdown", nil).GPUs[0]
	expectIn(t, terminalTable(t, "breakdown", inputs), gpu.Wall.Text, gpu.Compute.Text, gpu.Communication.Text, gpu.Copies.Text, gpu.Idle.Text, gpu.Paused.Text)
	expectIn(t, summary, "of", gpu.Wall.Text, "("+gpu.Busy.Text+")")
	expectIn(t, summary, ask[Summary](t, o, "summary", nil).Facts[0])
	expectIn(t, summary, ask[Run](t, o, "run", nil).Headline)

	kernels, causes := ask[Kernels](t, o, "kernels", nil).Kernels, ask[Idle](t, o, "idle", nil).Causes
	if len(kernels) != 3 || len(causes) < 3 {
		t.Fatalf("got %d kernels and %d causes", len(kernels), len(causes))
	}
	for _, k := range kernels {
		expectIn(t, summary, k.Name, k.Count.Text, k.Total.Text, k.Mean.Text, k.Share.Text)
		expectIn(t, terminalTable(t, "kernels", inputs), k.Min.Text, k.Max.Text)
	}
	for _, c := range causes {
		expectIn(t, terminalTable(t, "idle", inputs), c.Cause, cmp.Or(c.Name, "-"), c.Count.Text, c.Total.Text, c.Share.Text, c.Longest.Text)
	}

	found, answer := advice.Advise(inputs), ask[Advice](t, o, "advice", nil)
	if len(answer.Findings) == 0 {
		t.Fatal("allocating in a loop was not found")
	}
	parts := []string{report.SimulatedNotice, answer.Verdict}
	for i, f := range answer.Findings {
		parts = append(parts, fmt.Sprintf("%d. %s [%s] %s Where: %s. Try: %s", i+1, f.Heading, f.Rule, f.Evidence, f.Where, f.Try))
		if w := found.Findings[i].Where.Window; f.Place.From != w.From-start || f.Place.To != w.To-start {
			t.Errorf("%s is at %+v, want %+v less the start", f.Rule, f.Place, w)
		}
	}
	expectIn(t, terminal(t, func(w io.Writer, s report.Screen) error { return report.Advice(w, &found, s) }), append(parts, answer.Caveats)...)
}

func TestRanksAreAddedUpAndTheSlowestRunIsFound(t *testing.T) {
	o := New(job(t), nil)
	solve := ask[Kernels](t, o, "kernels", nil).Kernels[0]
	from := slowStep*stepTime + 1_003_000
	if p := solve.Slowest; p.Owner != "rank 1 · " || p.GPU != "GPU 1" || p.From != from || p.To != from+10*(200_000+slowStep) {
		t.Errorf("the slowest run is at %+v", p)
	}
	if want := []int64{steps - 1, steps - 1, 1, 1}; !slices.Equal(slices.DeleteFunc(solve.Bins, func(n int64) bool { return n == 0 }), want) {
		t.Errorf("the bins with runs are %v, want %v", solve.Bins, want)
	}
	expectIn(t, ask[Run](t, o, "run", nil).Headline, "a job of app; all 2 exited with 0")
	var idle, blamed float64
	gpus := ask[Breakdown](t, o, "breakdown", nil).GPUs
	for _, gpu := range gpus {
		idle += gpu.Idle.Value
	}
	for _, c := range ask[Idle](t, o, "idle", nil).Causes {
		blamed += c.Total.Value
	}
	if idle == 0 || idle != blamed || gpus[1].Name != "rank 1 · GPU 1" {
		t.Errorf("%v of %v ns are blamed, on %+v", blamed, idle, gpus)
	}
}

// The page finds a Place's track by its headings, and its event by its times.
func TestPlacesAreOnTheTimeline(t *testing.T) {
	for _, inputs := range [][]analysis.Input{single(t), job(t), open(t, record(t, 0, 0, 100_000), record(t, 0, 0, 200_000))} {
		place, tl := ask[Kernels](t, New(inputs, nil), "kernels", nil).Kernels[0].Slowest, timeline.Open(inputs)
		if err := tl.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(tl.Layout().Tracks, func(track timeline.Track) bool {
			var request timeline.DetailsRequest
			request.Track, request.Time = track.ID, float64(place.From+1)
			event, _ := tl.Details(t.Context(), request)
			return strings.HasPrefix(track.Group[0], place.Owner) && track.Group[1] == place.GPU && event != nil && event.From == float64(place.From) && event.To == float64(place.To)
		}) {
			t.Errorf("nothing is at %+v", place)
		}
	}
}

func TestEdgesHoldEveryDuration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shortest := rapid.Int64Range(-5, 1e13).Draw(t, "shortest")
		longest := shortest + rapid.Int64Range(0, 1e15).Draw(t, "more")
		all := edges(shortest, longest)
		if all[0] != shortest || all[len(all)-1] != longest+1 || len(all) > 33 || !slices.IsSorted(all) || len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Fatal(all)
		}
	})
}

func TestLeastIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []cells
		for i, number := range rapid.SliceOfN(rapid.Int64Range(0, 9), 0, 60).Draw(t, "numbers") {
			rows = append(rows, cells{{Number: number, Absent: number == 5}, {Number: int64(i)}})
		}
		n, compare := rapid.IntRange(1, 8).Draw(t, "n"), byColumn(0, analysis.Count, rapid.Bool().Draw(t, "descending"))
		got, total := least(slices.Values(rows), n, compare)
		if want := first(slices.SortedStableFunc(slices.Values(rows), compare), n); total != len(rows) || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %v of %d, want %v", got, total, want)
		}
	})
}

func TestSortingCoversTheWholeTable(t *testing.T) {
	grid := ask[Grid](t, New(single(t), nil), "table", TableRequest{Name: "dispatches", Sort: "duration_ns", Descending: true, Limit: 2})
	at := slices.IndexFunc(grid.Columns, func(c Column) bool { return c.Name == "start_ns" })
	if len(grid.Rows) != 2 || grid.Total != 3*steps || !grid.More || *grid.Rows[0][at].Value != float64(slowStep*stepTime+1_003_000) {
		t.Errorf("got %d rows of %d: %s", len(grid.Rows), grid.Total, grid.words(false))
	}
}

func TestQueryIsTheTerminals(t *testing.T) {
	const sql = "SELECT name, min(start_ns), start_ns, avg(duration_ns) AS mean_ns, NULL, x'00ff', 9e999 FROM dispatches GROUP BY name"
	inputs := single(t)
	want := terminal(t, func(w io.Writer, s report.Screen) error {
		return query.Run(t.Context(), inputs, sql, 0, func(r *query.Result) error { return report.Values{Columns: r.Columns, Rows: r.Rows}.Terminal(w, s) })
	})
	o := New(inputs, nil)
	if grid := ask[Grid](t, o, "sql", Query{SQL: sql}); grid.words(true) != want || grid.More {
		t.Errorf("got\n%s\nwant\n%s", grid.words(true), want)
	}
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT "
	if grid := ask[Grid](t, o, "sql", Query{SQL: endless + "i FROM n", Limit: 1e9}); len(grid.Rows) != mostRows || !grid.More {
		t.Errorf("an endless query gives %d rows", len(grid.Rows))
	}
	if grid := ask[Grid](t, o, "sql", Query{SQL: endless + "hex(zeroblob(3000)), hex(zeroblob(3000)) FROM n", Limit: mostRows}); len(grid.Rows) > mostText/longestCell/2+1 || !grid.More {
		t.Errorf("a query of long texts gives %d rows", len(grid.Rows))
	}
	expectIn(t, ask[Grid](t, o, "sql", Query{SQL: "SELECT * FROM allocations"}).Notes[0], "--trace allocations")
}

func TestComparisonIsTheTerminals(t *testing.T) {
	a, b := single(t), open(t, record(t, 0, 0, 200_000))
	c := ask[Comparison](t, New(b, a), "compare", nil)
	result, err := diff.Compare(a, b, diff.DefaultLimits())
	if err != nil || c.Changed == 0 {
		t.Fatalf("%d changes: %v", c.Changed, err)
	}
	want := terminal(t, func(w io.Writer, s report.Screen) error {
		return report.Diff(w, result, [2]string{a[0].Path, b[0].Path}, true, s)
	})
	expectIn(t, want, slices.Concat([]string{"A:", c.A, "B:", c.B}, c.Grid.Notes, []string{c.Grid.words(true)}, c.Conclusion)...)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	handlers := New(single(t), nil).Handlers()
	for _, c := range [][3]string{
		{"table", `{"name":"nope"}`, `no table "nope"`},
		{"table", `{"name":"kernels","sort":"nope"}`, `no column "nope"`},
		{"table", `[`, "not understood"},
		{"sql", `{"sql":" "}`, "is empty"},
		{"sql", `{"sql":"SELECT nope FROM kernels"}`, "no such column: nope"},
		{"sql", `{"sql":"DELETE FROM kernels"}`, "can only SELECT"},
	} {
		_, err := handlers[c[0]](t.Context(), []byte(c[1]))
		expectIn(t, fmt.Sprint(err), c[2])
	}
}

func TestNotices(t *testing.T) {
	var empty bytes.Buffer
	if err := trace.NewWriter(&empty, trace.Run{Start: start}).Close(trace.Ending{End: start + 1, Signal: 9}); err != nil {
		t.Fatal(err)
	}
	var untimed bytes.Buffer
	w := trace.NewWriter(&untimed, trace.Run{Origin: "a tool"})
	if err := cmp.Or(w.Write(&trace.Batch{Dispatches: make([]trace.Dispatch, 2)}), w.Close(trace.Ending{})); err != nil {
		t.Fatal(err)
	}
	whole := record(t, 0, 0, 100_000)
	damaged := slices.Clone(whole)
	damaged[len(damaged)*3/4] ^= 1
	for _, c := range []struct {
		file []byte
		want string
	}{
		{whole, "simulated " + report.SimulatedNotice + " note A GPU faulted."},
		{empty.Bytes(), "SIGKILL after 1 ns true empty The trace is empty"},
		{untimed.Bytes(), "empty The trace's events have no times"},
		{whole[:len(whole)/2], "cut short"},
		{damaged, "events in damaged parts"},
	} {
		answers, err := New(open(t, c.file), nil).Snapshot(t.Context())
		text, marshalErr := json.Marshal(answers)
		if err := cmp.Or(err, marshalErr); err != nil || bytes.Contains(text, []byte(`s":null`)) {
			t.Fatalf("%v: %.2000s", err, text)
		}
		run := answers["run"].(*Run)
		if checked := ask[Run](t, New(open(t, c.file), nil), "check", nil); !slices.Equal(checked.Notices, run.Notices) {
			t.Errorf("a check finds %v, and reading finds %v", checked.Notices, run.Notices)
		}
		expectIn(t, strings.NewReplacer("[", "", "]", "", "{", "", "}", "").Replace(fmt.Sprintf("%s %v %v", run.Headline, run.Failed, run.Notices)), c.want)
		if answers["table/kernels"] == nil || answers["table/dispatches"] != nil {
			t.Error("a snapshot must have the totals, and not every event")
		}
	}
}

// A watchedFile tells of each read.
type watchedFile struct {
	io.ReaderAt
	onRead func()
}

func (f *watchedFile) ReadAt(p []byte, at int64) (int, error) {
	f.onRead()
	return f.ReaderAt.ReadAt(p, at)
}

func TestOnlyWholeAnswersAreKeptAndEachIsComputedOnce(t *testing.T) {
	data := record(t, 0, 0, 100_000)
	file := &watchedFile{bytes.NewReader(data), func() {}}
	r, err := trace.NewReader(file, int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	file.onRead = func() { t.Error("it reads before it is asked") }
	o, fresh := New([]analysis.Input{{Path: "run/0.rlens", Reader: r}}, nil), New(single(t), nil)
	ask[Run](t, o, "run", nil)
	request := TableRequest{Name: "launches"}
	for _, name := range []string{"summary", "breakdown", "idle", "kernels", "advice", "table"} {
		ctx, cancel := context.WithCancel(t.Context())
		file.onRead = cancel
		if _, err := o.Handlers()[name](ctx, []byte(`{"name":"launches"}`)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled while it reads, gives %v", name, err)
		}
		var reads atomic.Int64
		file.onRead = func() { reads.Add(1) }
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				if got, want := ask[json.RawMessage](t, o, name, request), ask[json.RawMessage](t, fresh, name, request); !bytes.Equal(got, want) {
					t.Errorf("%s is %s, want %s", name, got, want)
				}
			})
		}
		all.Wait()
		before := reads.Load()
		if ask[any](t, o, name, request); before == 0 || reads.Load() != before {
			t.Errorf("%s made %d reads, and then %d more", name, before, reads.Load()-before)
		}
	}
}

func init() { _ = flag.Set("rapid.seed", "1") }
