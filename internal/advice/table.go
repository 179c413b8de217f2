package advice

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// Share is a finding's gain as a percentage of the active time.
func (a *Advice) Share(f *Finding) float64 { return analysis.Percentage(f.Gain, a.Active) }

// Where says in words where a finding happens.
func (a *Advice) Where(f *Finding) string {
	var parts []string
	if f.Subject != "" {
		parts = append(parts, shortName(f.Subject))
	}
	if f.Where.Text != "" {
		parts = append(parts, f.Where.Text)
	}
	if in := f.Where.Input; in.Reader != nil {
		if f.Where.GPU != 0 && in.GPU(f.Where.GPU).Number != trace.Unknown {
			parts = append(parts, "on "+analysis.GPUName(&in.Catalog, f.Where.GPU))
		}
		if tid := in.Thread(f.Where.Thread).TID; tid > 0 {
			parts = append(parts, fmt.Sprint("on thread ", tid))
		}
		if a.Traces > 1 {
			parts = append(parts, "in "+in.Path)
		}
		if w, start := f.Where.Window, in.Run.Start; w.To != 0 && start != 0 && w.From >= start {
			parts = append(parts, during(w.From-start, w.To-start))
		}
	}
	return strings.Join(parts, ", ") + elsewhere(f)
}

func during(from, to int64) string {
	if units.Duration(from) == units.Duration(to) {
		return units.Duration(from) + " into the run"
	}
	return fmt.Sprintf("from %s to %s into the run", units.Duration(from), units.Duration(to))
}

func elsewhere(f *Finding) (text string) {
	const named = 2
	var others []string
	for _, name := range f.Others[:min(len(f.Others), named)] {
		others = append(others, shortName(name))
	}
	if more := len(f.Others) - named; more > 0 {
		others = append(others, units.Count(int64(more))+" more")
	}
	if len(others) > 0 {
		text = "; also " + units.List(others)
	}
	if f.Traces > 1 {
		text += "; likewise in " + units.Counted(int64(f.Traces-1), "other trace", "other traces")
	}
	return text
}

// Table has a row for each finding.
func (a *Advice) Table() analysis.Table {
	var t analysis.Table
	for _, c := range a.row(&Finding{}) {
		t.Columns = append(t.Columns, c.Column)
	}
	t.Rows = func(yield func([]analysis.Cell) bool) {
		for i := range a.Findings {
			var cells []analysis.Cell
			for _, c := range a.row(&a.Findings[i]) {
				cells = append(cells, c.Cell)
			}
			if !yield(cells) {
				return
			}
		}
	}
	return t
}

type namedCell struct {
	analysis.Column
	analysis.Cell
}

func (a *Advice) row(f *Finding) []namedCell {
	text := func(name, value string) namedCell {
		return namedCell{analysis.Column{Name: name, Unit: analysis.Text}, analysis.Cell{Text: value, Absent: value == ""}}
	}
	number := func(name string, unit analysis.Unit, value int64, known bool) namedCell {
		return namedCell{analysis.Column{Name: name, Unit: unit}, analysis.Cell{Number: value, Absent: !known}}
	}
	at, simulated := f.Where, int64(0)
	if a.Simulated {
		simulated = 1
	}
	in := cmp.Or(at.Input.Reader, &trace.Reader{})
	gpu, tid := in.GPU(at.GPU).Number, in.Thread(at.Thread).TID
	return []namedCell{
		text("rule", f.Rule), text("title", f.Title), text("subject", f.Subject), text("certainty", f.Certainty.String()),
		number("gain_ns", analysis.Duration, f.Gain, f.Certainty != Warning),
		number("gain_percent", analysis.Percent, int64(math.Round(100*a.Share(f))), f.Certainty != Warning),
		text("evidence", f.Evidence), text("where", a.Where(f)), text("try", f.Try), text("trace", at.Input.Path),
		number("gpu", analysis.Label, gpu, at.GPU != 0 && gpu != trace.Unknown), number("tid", analysis.Label, tid, tid > 0),
		number("start_ns", analysis.Time, at.Window.From, at.Window.To != 0), number("end_ns", analysis.Time, at.Window.To, at.Window.To != 0),
		number("simulated", analysis.Flag, simulated, true),
	}
}
