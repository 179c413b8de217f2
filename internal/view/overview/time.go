package overview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/internal/units"
)

// An Amount is a number to draw or sort by, and the terminal's words for it.
type Amount struct {
	Value float64 `json:"value"`
	Text  string  `json:"text"`
}

func duration(ns int64) Amount { return Amount{float64(ns), units.Duration(ns)} }
func count(n int64) Amount     { return Amount{float64(n), units.Count(n)} }
func percent(p float64) Amount { return Amount{p, units.Percent(p)} }

// A Breakdown has a bar for each GPU of each trace that did any work.
type Breakdown struct {
	GPUs []GPUTime `json:"gpus"`
	More int       `json:"more"`
}

// A GPUTime is a row of the table breakdown.
type GPUTime struct {
	Name          string `json:"name"`
	Wall          Amount `json:"wall"`
	Compute       Amount `json:"compute"`
	Communication Amount `json:"communication"`
	Copies        Amount `json:"copies"`
	Idle          Amount `json:"idle"`
	Paused        Amount `json:"paused"`
	Busy          Amount `json:"busy"` // in percent, of the time that was recorded
	Place         Place  `json:"place"`
}

func (o *Overview) breakdown(inputs []analysis.Input) *Breakdown {
	const mostGPUs = 1024
	var all []GPUTime
	for i, in := range inputs {
		for _, b := range analysis.Breakdowns(in) {
			all = append(all, GPUTime{Name: report.Printable(o.owners[i]) + analysis.GPUName(&in.Catalog, b.GPU), Wall: duration(b.End - b.Start),
				Compute: duration(b.Compute), Communication: duration(b.ExposedCommunication), Copies: duration(b.ExposedCopies),
				Idle: duration(b.Idle), Paused: duration(b.Paused), Busy: percent(analysis.GPUTime{Busy: b.Busy(), Idle: b.Idle}.BusyPercent()),
				Place: o.place(i, b.GPU, b.Start, b.End)})
		}
	}
	return &Breakdown{first(all, mostGPUs), max(0, len(all)-mostGPUs)}
}

// Idle has the largest rows of the table idle, each added up over the GPUs.
type Idle struct {
	Causes []Cause `json:"causes"`
	More   int     `json:"more"`
	GPUs   int     `json:"gpus"`
}

// A Cause has the Place of its longest part of a gap.
type Cause struct {
	Cause   string `json:"cause"`
	Name    string `json:"name"`
	Count   Amount `json:"count"`
	Total   Amount `json:"total"`
	Share   Amount `json:"share"`
	Longest Amount `json:"longest"`
	Place   Place  `json:"place"`
}

const labelWidth = 70

func (o *Overview) idle(inputs []analysis.Input) *Idle {
	const mostCauses = 10
	type key struct {
		cause analysis.Cause
		name  string
	}
	type sum struct {
		analysis.Blame
		input int // of the longest
	}
	sums, idle, whole := map[key]*sum{}, &Idle{Causes: []Cause{}}, int64(0)
	for i, in := range inputs {
		gpus := map[int64]bool{}
		for _, b := range analysis.IdleBlames(in) {
			whole, gpus[int64(b.GPU)] = whole+b.Time, true
			s := sums[key{b.Cause, b.Name}]
			if s == nil {
				sums[key{b.Cause, b.Name}] = &sum{*b, i}
				continue
			}
			if s.Count, s.Time = s.Count+b.Count, s.Time+b.Time; b.Longest > s.Longest {
				s.input, s.GPU, s.Longest, s.LongestStart = i, b.GPU, b.Longest, b.LongestStart
			}
		}
		idle.GPUs += len(gpus)
	}
	ranked := slices.SortedFunc(maps.Values(sums), func(a, b *sum) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Name, b.Name))
	})
	for _, s := range first(ranked, mostCauses) {
		idle.Causes = append(idle.Causes, Cause{Cause: s.Cause.String(), Name: symbol.Shorten(report.Printable(s.Name), labelWidth),
			Count: count(s.Count), Total: duration(s.Time), Share: percent(analysis.Percentage(s.Time, whole)), Longest: duration(s.Longest),
			Place: o.place(s.input, s.GPU, s.LongestStart, s.LongestStart+s.Longest)})
	}
	idle.More = len(ranked) - len(idle.Causes)
	return idle
}
