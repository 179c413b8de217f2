package query

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/trace"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30")
	os.Exit(m.Run())
}

type failer interface{ Fatalf(string, ...any) }

var eventNames = []string{"hipA", "hipa", "hipB ", "hipB", "a_b", "10", "", "é"}

// traceOf has a chunk for each type of event in each batch.
func traceOf(t failer, path string, batches ...trace.Batch) analysis.Input {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Program: "app", Start: 1})
	w.Catalog.Processes = []trace.Process{{PID: 100}, {PID: 200}}
	w.Catalog.Threads = []trace.Thread{{Process: 1, TID: 101}, {Process: 1, TID: 102}, {Process: 2, TID: 101}}
	w.Catalog.GPUs = []trace.GPU{{Architecture: "gfx90a"}}
	for _, name := range eventNames {
		w.Catalog.Kernels = append(w.Catalog.Kernels, trace.Kernel{Symbol: name})
	}
	var err error
	for i := range batches {
		err = errors.Join(err, w.Write(&batches[i]))
	}
	err = errors.Join(err, w.Close(trace.Ending{End: 1 << 40}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err = errors.Join(err, openErr); err != nil {
		t.Fatalf("%v", err)
	}
	return analysis.Input{Path: path, Reader: r}
}

// steady has launches in order, in chunks of the given size. Only the last has a name of its own.
func steady(t failer, chunks, rows int) []analysis.Input {
	batches := make([]trace.Batch, chunks)
	for i := range int64(chunks * rows) {
		b, start, name := &batches[i/int64(rows)], 10+10*i, max(0, i-int64(chunks*rows)+2)*3
		b.Calls = append(b.Calls, trace.Call{Start: start, End: start + 2, Thread: 1, Correlation: i + 1, Name: eventNames[name]})
		b.Ranges = append(b.Ranges, trace.Range{Start: start, End: start + 3, Thread: 1, Name: "step"})
		work := trace.Work{Submit: start + 1, Start: start + 3, End: start + 8, Process: 1, GPU: 1, Stream: 2, Thread: 1, Correlation: i + 1, Call: eventNames[name]}
		b.Dispatches = append(b.Dispatches, trace.Dispatch{Work: work, Kernel: trace.KernelID(name + 1)})
		if i == 0 {
			b.Copies = []trace.Copy{{Work: work, Bytes: 64, Destination: 1}}
			b.Allocations = []trace.Allocation{{Start: start, Process: 1, Address: -4096, Bytes: 64}}
			b.Samples = []trace.Sample{{Time: start, GPU: 1, Metric: "power_microwatts", Value: 7}}
			b.Activities = []trace.Activity{{Start: start, End: start, Kind: trace.Driver, Name: "page fault"}, {Start: start, End: start, Kind: trace.Code}}
			b.Syncs = []trace.Sync{{Time: start, Thread: 1, Correlation: 1, Event: 1}}
			b.Collectives = []trace.Collective{{Start: start, End: start + 1, Thread: 1, Name: "ncclAllReduce", Ranks: 2}}
		}
	}
	return []analysis.Input{traceOf(t, "steady", batches...)}
}

// answer always indexes by chunks if it can, and keeps few of them.
func answer(t failer, inputs []analysis.Input, sql string) (rows []string) {
	q := &query{ctx: context.Background(), inputs: inputs, tuning: tuning{heldRows: 8}}
	if err := q.run(sql, 0, collect(&rows)); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func collect(rows *[]string) func(*Result) error {
	return func(result *Result) error {
		for row := range result.Rows {
			*rows = append(*rows, strings.TrimSpace(fmt.Sprintln(row...)))
		}
		return nil
	}
}

func TestTablesAreThoseOfReport(t *testing.T) {
	inputs := steady(t, 3, 4)
	for _, d := range analysis.Definitions {
		var want, got strings.Builder
		err := Run(t.Context(), inputs, `SELECT * FROM "`+d.Name+`"`, 0, func(result *Result) error {
			return report.Values{Columns: result.Columns, Rows: result.Rows}.JSON(&got)
		})
		if err := errors.Join(err, report.JSON(&want, d.Table(inputs))); err != nil || got.String() != want.String() {
			t.Errorf("%s: %v\n%s\nwant\n%s", d.Name, err, &got, &want)
		}
	}
	if len(Schema(nil)) != len(analysis.Definitions) {
		t.Error("the schema needs a trace")
	}
}

func TestEachColumnAlone(t *testing.T) {
	inputs := steady(t, 2, 2)
	for _, d := range analysis.Definitions {
		if d.RawEvents() == nil {
			continue
		}
		var alone, together []string
		for _, c := range d.Table(inputs).Columns {
			alone = append(alone, fmt.Sprintf(`(SELECT json_group_array("%s") FROM %s)`, c.Name, d.Name))
			together = append(together, fmt.Sprintf(`json_group_array("%s")`, c.Name))
		}
		var got []string
		for _, sql := range alone {
			got = append(got, answer(t, inputs, "SELECT "+sql)...)
		}
		if want := answer(t, inputs, "SELECT "+strings.Join(together, ",")+" FROM "+d.Name); strings.Join(got, " ") != want[0] {
			t.Errorf("%s: %s\nwant %s", d.Name, got, want)
		}
	}
}

func drawTrace(t *rapid.T, path string) analysis.Input {
	number := func(from, to int64) int64 { return rapid.Int64Range(from, to).Draw(t, "number") }
	batches := make([]trace.Batch, number(2, 4))
	for i := range batches {
		b := &batches[i]
		for range number(2, 6) {
			start := 10*int64(i) + number(1, 14)
			end := start + number(0, 12)
			name, thread, correlation := number(0, int64(len(eventNames)-1)), trace.ThreadID(number(0, 3)), int64(i)+number(0, 2)
			work := trace.Work{Submit: max(1, start-number(0, 5)), Start: start, End: end, Process: 1, GPU: 1, Stream: number(-1, 1), Thread: thread, Correlation: correlation}
			if number(0, 9) == 9 {
				end, work.Start, work.End = 0, 0, 0
			}
			b.Calls = append(b.Calls, trace.Call{Start: start, End: end, Thread: thread, Correlation: correlation, Name: eventNames[name]})
			b.Dispatches = append(b.Dispatches, trace.Dispatch{Work: work, Kernel: trace.KernelID(name + number(0, 1))})
			b.Samples = append(b.Samples, trace.Sample{Time: start, Metric: eventNames[name]})
		}
	}
	return traceOf(t, path, batches...)
}

func drawCondition(t *rapid.T, table, other string) string {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "word") }
	times, comparisons := []string{"start_ns", "end_ns", "duration_ns"}, []string{"<", "<=", ">", ">=", "=", "IS"}
	moment := func() string {
		return fmt.Sprintf(pick("%d", "%d", "%d.5", "'%d'", "%d.0", "at(%de-9)", "%d+NULL", "'x%d'", "%de30"), rapid.IntRange(0, 45).Draw(t, "time"))
	}
	name := func() string {
		return pick("'hipA'", "'hipB'", "'HIPB'", "''", "10", "'10'", "NULL", "'é'", "x'3130'")
	}
	kinds := []string{"time", "between", "name", "list", "pattern", "number"}
	if other != "" {
		kinds = []string{"call", "key", "key", "times", "times", "overlap", "inside", "thread"}
	}
	return strings.NewReplacer("@", table+".", "#", other+".").Replace(map[string]func() string{
		"time":    func() string { return "@" + pick(times...) + " " + pick(comparisons...) + " " + moment() },
		"between": func() string { return "@" + pick(times...) + " BETWEEN " + moment() + " AND " + moment() },
		"name":    func() string { return "@name " + pick("=", "IS", ">") + " " + name() + pick("", "", " COLLATE NOCASE") },
		"list": func() string {
			return "@name IN (" + pick(name()+","+name(), "SELECT "+name()+pick("", " COLLATE NOCASE", " COLLATE RTRIM")) + ")"
		},
		"pattern": func() string {
			return "@name " + pick("LIKE 'HIP%'", "LIKE '_'", "LIKE 10", "GLOB 'hip[aB]'", "GLOB '*'", `LIKE 'a\_b' ESCAPE '\'`)
		},
		"number": func() string {
			return "@" + pick("correlation", "tid") + " " + pick("= 2", "= 101", "IS NULL", "IN (1, 3, 102)", "> 1")
		},
		"call": func() string { return "@pid = #pid AND @tid = #tid AND @correlation = #correlation" },
		"key": func() string {
			return pick("@name = #name", "@correlation = #correlation", "@correlation IS #correlation", "@tid IS #tid", "@trace = #trace", "@name LIKE #name", "@name = #correlation * 5")
		},
		"times":   func() string { return "@" + pick(times...) + " " + pick(comparisons...) + " #" + pick(times...) },
		"thread":  func() string { return "@trace = #trace AND @tid = #tid AND @start_ns <= #end_ns" },
		"overlap": func() string { return "@start_ns < #end_ns AND @end_ns > #start_ns" },
		"inside":  func() string { return "@start_ns >= #start_ns AND @end_ns <= #end_ns" },
	}[pick(kinds...)]())
}

// The plain scan is SQLite's own copy of each table, which no condition can get into.
func TestPushingDownChangesNothing(t *testing.T) {
	const copies = `WITH dispatches AS MATERIALIZED (SELECT * FROM main.dispatches LIMIT -1), invocations AS MATERIALIZED (SELECT * FROM main.invocations LIMIT -1),
		kernels AS MATERIALIZED (SELECT * FROM main.kernels LIMIT -1), samples AS MATERIALIZED (SELECT * FROM main.samples LIMIT -1) `
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "word") }
		inputs := []analysis.Input{drawTrace(t, "one"), drawTrace(t, "two")}[:rapid.IntRange(1, 2).Draw(t, "traces")]
		if pick("whole", "whole", "window") == "window" {
			inputs[0].Window = trace.Window{From: 12, To: 30}
		}
		some := func(table, other string) string {
			if pick("one", "two") == "one" {
				return drawCondition(t, table, other)
			}
			return "(" + drawCondition(t, table, other) + pick(" AND ", " AND ", " OR ") + drawCondition(t, table, other) + ")"
		}
		a, b := pick("dispatches a", "invocations a"), pick("dispatches b", "invocations b")
		const shown = "a.name, a.start_ns, a.end_ns, a.tid"
		for _, sql := range []string{
			"SELECT " + shown + " FROM " + a + " WHERE " + some("a", ""),
			"SELECT a.name, a.tid, count(*), sum(duration_ns) FROM " + a + " WHERE " + some("a", "") + " GROUP BY a.name, a.tid",
			"SELECT " + shown + ", b.start_ns FROM " + a + pick(" JOIN ", " LEFT JOIN ", " FULL JOIN ") + b + " ON " + some("b", "a") + " AND " + pick("1", some("b", "")),
			"SELECT " + shown + ", (SELECT count(*) FROM " + b + " WHERE " + some("b", "a") + " AND " + pick("1", some("b", "")) + ") FROM " + a,
			"SELECT " + shown + ", k.calls FROM " + a + " JOIN kernels k USING (name) WHERE k.total_ns > 3 AND " + some("a", ""),
			"SELECT * FROM (SELECT metric name, time_ns start_ns, time_ns end_ns, value duration_ns, pid tid, gpu correlation FROM samples) a WHERE " + some("a", ""),
		} {
			got, want := answer(t, inputs, sql), answer(t, inputs, copies+sql)
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
			}
		}
	})
}

func TestOnlyMatchingChunksAreRead(t *testing.T) {
	const chunks = 40
	inputs := steady(t, chunks, 10)
	for _, test := range []struct {
		sql, want string
		mostReads int
	}{
		{"SELECT 1", "1", 0},
		{"SELECT count(*) FROM invocations WHERE start_ns BETWEEN at(1000e-9) AND at('1.1us')", "10", 3}, // finding the start reads the unfinished allocation
		{"SELECT count(*) FROM dispatches WHERE end_ns < 100", "9", 1},
		// A test of names reads each chunk, and a chunk with a match is read again to decode it.
		{"SELECT count(*) FROM invocations WHERE name IN ('hipB', 'other')", "1", chunks + 1},
		{"SELECT count(*) FROM dispatches WHERE name LIKE '%b'", "1", chunks + 1},
		{"SELECT count(*) FROM dispatches d JOIN invocations USING (pid, tid, correlation) WHERE d.start_ns < 100", "9", chunks + 2},
		{"SELECT count(*) FROM dispatches d JOIN invocations USING (pid, tid, correlation)", "400", 3 * chunks},
		{"SELECT count(*) FROM dispatches a JOIN dispatches b ON b.correlation = a.correlation + 1", "399", 3 * chunks},
		{"SELECT count(*) FROM spans s JOIN invocations i ON i.start_ns BETWEEN s.start_ns AND s.end_ns WHERE s.start_ns < 100", "9", 3},
		{"SELECT sum((SELECT count(*) FROM spans WHERE start_ns <= d.submit_ns AND end_ns >= d.submit_ns)) FROM dispatches d", "400", 2*chunks + 1},
		{"SELECT sum((SELECT count(*) FROM invocations WHERE correlation = d.correlation * 37 % 400 + 1)) FROM dispatches d", "400", 6 * chunks},
		{"SELECT a.calls, b.calls FROM kernels a, kernels b WHERE a.name = 'hipA' AND b.name = a.name", "399 399", chunks},
	} {
		reads := 0
		inputs[0].OnRead = func(int64) { reads++ }
		if got := answer(t, inputs, test.sql); !slices.Equal(got, []string{test.want}) || reads > test.mostReads {
			t.Errorf("%s: %q in %d reads, want %s in at most %d", test.sql, got, reads, test.want, test.mostReads)
		}
	}
}

func TestRefusals(t *testing.T) {
	inputs, dir := steady(t, 1, 2), t.TempDir()
	for sql, want := range map[string]string{
		"ATTACH '" + dir + "/a.db' AS a":               "can only SELECT",
		"VACUUM INTO '" + dir + "/b.db'":               "can only SELECT",
		"PRAGMA temp_store_directory = '" + dir + "'":  "can only SELECT",
		"SELECT * FROM pragma_database_list":           "can only SELECT",
		"SELECT name FROM sqlite_schema":               "--schema",
		"CREATE TEMP TABLE t AS SELECT * FROM kernels": "can only SELECT",
		"DELETE FROM dispatches":                       "can only SELECT",
		"BEGIN":                                        "can only SELECT",
		".tables":                                      "--schema",
		"SELECT load_extension('" + dir + "/x')":       "no such function",
		"SELECT readfile('" + dir + "/x')":             "no such function",
		"SELECT 1; SELECT 2":                           "more than one statement",
		"-- nothing":                                   "no statement",
		"SELECT * FROM dispatch":                       "no such table: dispatch; the tables are kernels, ",
		"SELECT nme FROM spans":                        "no such column: nme\nspans has name, marker",
		"SELECT * FROM spans WHERE name = :name":       "parameter :name",
		"SELECT at('soon')":                            "give the seconds",
	} {
		if err := Run(t.Context(), inputs, sql, 0, collect(new([]string))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", sql, err, want)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("a query wrote %v", files)
	}
}

func TestLimitAndCancelling(t *testing.T) {
	inputs := steady(t, 10, 1)
	for limit, want := range map[int]error{9: ErrRowLimit, 10: nil} {
		var rows []string
		if err := Run(t.Context(), inputs, "SELECT name FROM spans; -- all", limit, collect(&rows)); !errors.Is(err, want) || len(rows) != limit {
			t.Errorf("%d rows and %v with a limit of %d", len(rows), err, limit)
		}
	}
	for _, sql := range []string{"SELECT count(*) FROM spans", "SELECT calls FROM calls"} {
		ctx, cancel := context.WithCancel(t.Context())
		var rows []string
		reads := 0
		inputs[0].OnRead = func(int64) { reads++; cancel() }
		if err := Run(ctx, inputs, sql, 0, collect(&rows)); !errors.Is(err, context.Canceled) || reads != 1 || rows != nil {
			t.Errorf("%s: %v and %q after %d reads", sql, err, rows, reads)
		}
		cancel()
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
	if err := Run(ctx, inputs, endless, 0, collect(new([]string))); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestDocumentedQueries(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "sql.md"))
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(queries) < 5 {
		t.Fatalf("%d queries: %v", len(queries), err)
	}
	inputs := steady(t, 3, 4)
	late := trace.Work{Start: 2.5e9, End: 2.6e9, Process: 1, GPU: 1}
	inputs = append(inputs, traceOf(t, "late", trace.Batch{Dispatches: []trace.Dispatch{{Work: late, Kernel: 1}}}))
	for _, query := range queries {
		if len(answer(t, inputs, string(query[1]))) == 0 {
			t.Errorf("no rows from %s", query[1])
		}
	}
}
