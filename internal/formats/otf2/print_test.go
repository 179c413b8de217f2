package otf2

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/trace"
)

func newCatalog() trace.Catalog {
	return trace.Catalog{
		Processes: []trace.Process{{PID: 10, Name: "app"}},
		Threads:   []trace.Thread{{Process: 1, TID: 11, Name: "main"}},
		GPUs:      []trace.GPU{{Number: 3}},
		Kernels:   []trace.Kernel{{Symbol: "_Z1kv"}},
	}
}

func kernelAt(start, end int64) trace.Dispatch {
	return trace.Dispatch{Kernel: 1, Work: trace.Work{Submit: 5, Start: start, End: end, Process: 1, GPU: 1, Stream: 2, Thread: 1}}
}

func newTrace(t rapid.TB, catalog trace.Catalog, batch trace.Batch) *trace.Reader {
	var file bytes.Buffer
	w := trace.NewWriter(&file, catalog.Run)
	w.Catalog = catalog
	err := cmp.Or(w.Write(&batch), w.Close(trace.Ending{}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err := cmp.Or(err, openErr); err != nil {
		t.Fatal(err)
	}
	return r
}

func export(folder string, r *trace.Reader, force bool) error {
	set := &outfile.Set{Overwrite: force}
	defer set.Discard()
	if err := Write(set, filepath.Join(folder, "run.otf2"), r); err != nil {
		return err
	}
	return set.Keep()
}

// printed exports a trace, and returns all that otf2-print finds in it.
func printed(t rapid.TB, folder string, r *trace.Reader) string {
	if err := export(folder, r, true); err != nil {
		t.Fatal(err)
	}
	// It holds the file of each location open.
	tool := exec.Command("sh", "-c", `ulimit -n $(ulimit -Hn) && exec otf2-print --warnings-as-errors --show-all "$0"`, filepath.Join(folder, "run.otf2"))
	var complaints strings.Builder
	tool.Stderr = &complaints
	out, err := tool.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("otf2-print: %v\n%.2000s", err, complaints.String())
	}
	return string(out)
}

var (
	locationLine = regexp.MustCompile(`^LOCATION +(\d+)  Name: "(.*?)(?: \(\d+\))?" <\d+>, Type: \w+, # Events: (\d+),`)
	eventLine    = regexp.MustCompile(`^(ENTER|LEAVE|METRIC) +(\d+) +(\d+)  (?:Region: ")?`)
)

func visit(row, region string, start, end int64) string {
	return fmt.Sprintf("%s: %s %d-%d", row, region, start, end)
}

// expectVisits also checks that each location's regions nest, and that its times and its count are right.
func expectVisits(t rapid.TB, text string, want []string) {
	type entered struct {
		region string
		time   int64
	}
	type state struct {
		row          string
		time, events int64
		open         []entered
	}
	locations := map[string]*state{}
	var got []string
	for line := range strings.Lines(text) {
		if m := locationLine.FindStringSubmatch(line); m != nil {
			events, _ := strconv.ParseInt(m[3], 10, 64)
			locations[m[1]] = &state{row: m[2], events: events}
		}
		m := eventLine.FindStringSubmatch(line[:min(len(line), 100)])
		if m == nil {
			continue
		}
		l, region := locations[m[2]], line[len(m[0]):max(len(m[0]), strings.LastIndex(line, `" <`))]
		time, _ := strconv.ParseInt(m[3], 10, 64)
		if time < l.time {
			t.Fatalf("time goes back on %s: %.200s", l.row, line)
		}
		l.time, l.events = time, l.events-1
		switch last := len(l.open) - 1; {
		case m[1] == "ENTER":
			l.open = append(l.open, entered{region, time})
		case m[1] == "METRIC":
		case last < 0 || l.open[last].region != region:
			t.Fatalf("this was not entered last on %s: %.200s", l.row, line)
		default:
			got, l.open = append(got, visit(l.row, region, l.open[last].time, time)), l.open[:last]
		}
	}
	for _, l := range locations {
		if l.events != 0 || len(l.open) > 0 {
			t.Fatalf("%s lacks %d events, and has %d regions open", l.row, l.events, len(l.open))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("got %d:\n%.1500s\nwant %d:\n%.1500s", len(got), strings.Join(got, "\n"), len(want), strings.Join(want, "\n"))
	}
}
