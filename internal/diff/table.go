package diff

import (
	"math"

	"github.com/roclens/roclens/internal/analysis"
)

// Verdict says in a word or two how the row differs.
func (r *Row) Verdict() string {
	switch {
	case r.Count.changed() && r.Duration.changed():
		return string(r.Count + ", " + r.Duration)
	case r.Count.changed(), r.Duration == Unknown, r.Count == Follows:
		return string(r.Count)
	}
	return string(r.Duration)
}

// Simulated reports whether either side is from the virtual GPU.
func (r *Result) Simulated() bool { return r.A.Simulated() || r.B.Simulated() }

func number(x float64) analysis.Cell {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return analysis.Cell{Absent: true}
	}
	return analysis.Cell{Number: int64(math.Round(x))}
}

func flag(set bool) analysis.Cell {
	if set {
		return analysis.Cell{Number: 1}
	}
	return analysis.Cell{}
}

func (r *Row) count(t Totals) analysis.Cell {
	return analysis.Cell{Number: int64(math.Round(t.Count)), Absent: r.Kind == GPU}
}

// Table has every row and column, for programs.
func (r *Result) Table() analysis.Table {
	type cell = analysis.Cell
	const hundredthsOfPercent = 1e4
	simulated := flag(r.Simulated())
	fields := []struct {
		name string
		unit analysis.Unit
		get  func(*Row) cell
	}{
		{"kind", analysis.Text, func(r *Row) cell { return cell{Text: r.Kind.String()} }},
		{"name", analysis.Symbol, func(r *Row) cell { return cell{Text: r.Name} }},
		{"verdict", analysis.Text, func(r *Row) cell { return cell{Text: r.Verdict()} }},
		{"changed", analysis.Flag, func(r *Row) cell { return flag(r.Changed()) }},
		{"regression", analysis.Flag, func(r *Row) cell { return flag(r.Regression) }},
		{"stake_ns", analysis.Duration, func(r *Row) cell { return number(r.Stake) }},
		{"count_verdict", analysis.Text, func(r *Row) cell { return cell{Text: string(r.Count)} }},
		{"duration_verdict", analysis.Text, func(r *Row) cell { return cell{Text: string(r.Duration)} }},
		{"calls_a", analysis.Count, func(r *Row) cell { return r.count(r.A) }},
		{"calls_b", analysis.Count, func(r *Row) cell { return r.count(r.B) }},
		{"total_a_ns", analysis.Duration, func(r *Row) cell { return number(r.A.Time) }},
		{"total_b_ns", analysis.Duration, func(r *Row) cell { return number(r.B.Time) }},
		{"by_count_ns", analysis.Duration, func(r *Row) cell { return number(r.ByCount) }},
		{"by_mix_ns", analysis.Duration, func(r *Row) cell { return number(r.ByMix) }},
		{"by_duration_ns", analysis.Duration, func(r *Row) cell {
			return number(math.Round(r.B.Time) - math.Round(r.A.Time) - math.Round(r.ByCount) - math.Round(r.ByMix))
		}},
		{"change_percent", analysis.Percent, func(r *Row) cell { return number(hundredthsOfPercent * r.Change) }},
		{"noise_percent", analysis.Percent, func(r *Row) cell { return number(hundredthsOfPercent * r.Noise) }},
		{"resized", analysis.Flag, func(r *Row) cell { return flag(r.Resized) }},
		{"first_a_ns", analysis.Time, func(r *Row) cell { return cell{Number: r.A.First, Absent: r.A.First == 0} }},
		{"first_b_ns", analysis.Time, func(r *Row) cell { return cell{Number: r.B.First, Absent: r.B.First == 0} }},
		{"simulated", analysis.Flag, func(*Row) cell { return simulated }},
	}
	var t analysis.Table
	for _, f := range fields {
		t.Columns = append(t.Columns, analysis.Column{Name: f.name, Unit: f.unit})
	}
	t.Rows = func(yield func([]cell) bool) {
		cells := make([]cell, len(fields))
		for i := range r.Rows {
			for j, f := range fields {
				cells[j] = f.get(&r.Rows[i])
			}
			if !yield(cells) {
				return
			}
		}
	}
	return t
}
