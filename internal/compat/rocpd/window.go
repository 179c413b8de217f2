package rocpd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/roclens/roclens/internal/compat/argparse"
	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/internal/formats/sqlite"
	"github.com/roclens/roclens/trace"
)

func (j *job) hasWindow() bool {
	return slices.ContainsFunc([]string{"start", "end", "start_marker", "end_marker"}, j.Has)
}

// wholly follows what AMD's --inclusive does. Its help says the opposite.
func (j *job) wholly() bool { return !j.Has("inclusive") || j.On("inclusive") }

func (j *job) checkWindow() error {
	for _, edge := range []string{"start", "end"} {
		if j.Has(edge) && j.Has(edge+"_marker") {
			return argparse.Usagef("give --%s or --%[1]s-marker, not both", edge)
		} else if _, ok := moment(j.Get(edge), trace.Window{}); j.Has(edge) && !ok {
			return argparse.Usagef("--%s takes ns or a share from 0%% to 100%%, not %q", edge, j.Get(edge))
		}
	}
	return nil
}

func moment(text string, whole trace.Window) (ns int64, ok bool) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	if ns, err := strconv.ParseInt(number, 10, 64); err == nil && !isShare {
		return ns, ns >= 0
	}
	f, err := strconv.ParseFloat(number, 64)
	if isShare {
		return whole.From + int64(f/100*float64(whole.To-whole.From)), err == nil && f >= 0 && f <= 100
	}
	return int64(f), err == nil && f >= 0 && f < 1<<63
}

func (j *job) applyWindow() error {
	if !j.hasWindow() {
		return nil
	}
	before, err := j.bounds("Initial")
	if err != nil {
		return err
	}
	if j.window.From, err = j.edge("start", before.From, before); err != nil {
		return err
	} else if j.window.To, err = j.edge("end", before.To, before); err != nil {
		return err
	} else if j.window.To <= j.window.From {
		return fmt.Errorf("the window ends at %d ns, which is not after its start at %d", j.window.To, j.window.From)
	} else if err := j.views.Narrow(j.window, j.wholly()); err != nil {
		return err
	}
	after, err := j.bounds("Windowed")
	if err == nil {
		fmt.Fprintf(j.stdout, "# Time windowing reduced the duration by %6.2f%%\n", 100-100*float64(after.To-after.From)/float64(max(before.To-before.From, 1)))
	}
	return err
}

// bounds finds and prints the span of the events.
func (j *job) bounds(label string) (w trace.Window, err error) {
	query := `SELECT min(first), max(last) FROM (SELECT min(timestamp) AS first, max(timestamp) AS last FROM rocpd_sample`
	for _, table := range []string{"region", "kernel_dispatch", "memory_copy", "memory_allocate"} {
		query += ` UNION ALL SELECT min(start), max("end") FROM rocpd_` + table
	}
	err = j.views.Query(query+")", func(row *sqlite.Row) error {
		if row.IsNull(0) {
			return errors.New("the window holds no events")
		}
		w.From, w.To = row.Times(0)
		fmt.Fprintf(j.stdout, "# %8s time bounds: %d : %d nsec (delta=%d nsec)\n", label, w.From, w.To, w.To-w.From)
		return nil
	})
	return w, err
}

// regionName has a marker's text, where its name is only that of the ROCTx function.
const regionName = `coalesce(CASE WHEN json_valid(extdata) THEN json_extract(extdata, '$.message') END, name)`

func (j *job) edge(flag string, otherwise int64, whole trace.Window) (int64, error) {
	if j.Has(flag) {
		ns, _ := moment(j.Get(flag), whole)
		return ns, nil
	} else if !j.Has(flag + "_marker") {
		return otherwise, nil
	}
	var start, found int64
	name := j.Get(flag + "_marker")
	err := j.views.Query("SELECT min(start), count(*) FROM regions_and_samples WHERE category LIKE '%MARKER%' AND "+regionName+" = "+sqlite.Quote(name),
		func(row *sqlite.Row) error {
			start, found = row.Int(0), row.Int(1)
			return nil
		})
	if err == nil && found != 1 {
		err = fmt.Errorf("--%s-marker must name one mark or range, and %d are named %q", flag, found, name)
	}
	return start, err
}

// narrow does to a trace what applyWindow did to the views.
func (j *job) narrow(r *trace.Reader) (*trace.Reader, error) {
	if r.Window = j.window; !j.wholly() {
		return r, nil
	}
	return build.Rewrite(r, func(_ *trace.Catalog, b *trace.Batch) {
		b.Calls, b.Ranges, b.Collectives = inside(b.Calls, j.window), inside(b.Ranges, j.window), inside(b.Collectives, j.window)
		b.Dispatches, b.Copies, b.Activities = inside(b.Dispatches, j.window), inside(b.Copies, j.window), inside(b.Activities, j.window)
	})
}

func inside[T any, P trace.Event[T]](rows []T, w trace.Window) []T {
	return slices.DeleteFunc(rows, func(row T) bool {
		start, end := P(&row).Span()
		return start < w.From || end > w.To || end == 0
	})
}
