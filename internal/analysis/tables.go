package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/trace"
)

// A Definition is a table that users can ask for by name.
type Definition struct {
	Name  string
	Needs Needs
	// A table is made either from a Summary or, row by row, from the traces.
	FromSummary func(*Summary) Table
	fromEvents  func([]Input) Table
}

// Definitions lists the tables.
var Definitions = []Definition{
	{Name: "kernels", Needs: NeedDispatches | NeedQuantiles, FromSummary: kernelsTable},
	{Name: "calls", Needs: NeedCalls | NeedQuantiles, FromSummary: callsTable},
	{Name: "errors", Needs: NeedCalls, FromSummary: errorsTable},
	{Name: "ranges", Needs: NeedRanges | NeedQuantiles, FromSummary: rangesTable},
	{Name: "dispatches", Needs: NeedDispatches, fromEvents: dispatchesTable},
	{Name: "copies", Needs: NeedCopies, fromEvents: copiesTable},
	{Name: "gpus", Needs: NeedDispatches | NeedCopies, FromSummary: gpusTable},
	{Name: "threads", Needs: NeedCalls | NeedRanges, FromSummary: threadsTable},
	{Name: "libraries", FromSummary: librariesTable},
	{Name: "losses", Needs: NeedAllEvents, FromSummary: lossesTable},
}

// TableNames lists the tables' names, for people.
func TableNames() string {
	var all []string
	for _, d := range Definitions {
		all = append(all, d.Name)
	}
	return strings.Join(all, ", ")
}

// FindTable returns the table of that name.
func FindTable(name string) (Definition, error) {
	i := slices.IndexFunc(Definitions, func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, fmt.Errorf("there is no table %q; the tables are %s", name, TableNames())
	}
	return Definitions[i], nil
}

// Table makes the table. It may go on reading the traces while its rows are taken.
func (d Definition) Table(inputs []Input) Table {
	if d.fromEvents != nil {
		return d.fromEvents(inputs)
	}
	return d.FromSummary(Summarize(inputs, d.Needs))
}

func timingFields(nameUnit Unit, share func(*Timing) float64) []field[*Timing] {
	statistic := func(name string, get func(*Timing) float64) field[*Timing] {
		return number(name, Duration, func(t *Timing) int64 { return round(get(t)) }).when(func(t *Timing) bool { return t.Finished() > 0 })
	}
	return []field[*Timing]{
		text("name", nameUnit, func(t *Timing) string { return t.Name }),
		number("calls", Count, func(t *Timing) int64 { return t.Count }),
		number("total_ns", Duration, func(t *Timing) int64 { return t.Total }),
		statistic("mean_ns", (*Timing).Mean),
		statistic("median_ns", func(t *Timing) float64 { return t.Quantile(0.5) }),
		statistic("p99_ns", func(t *Timing) float64 { return t.Quantile(0.99) }),
		statistic("min_ns", func(t *Timing) float64 { return float64(t.Min) }),
		statistic("max_ns", func(t *Timing) float64 { return float64(t.Max) }),
		statistic("deviation_ns", (*Timing).Deviation),
		percent("share_percent", share),
		number("unfinished", Count, func(t *Timing) int64 { return t.Unfinished }).detail(),
	}
}

func kernelsTable(s *Summary) Table {
	return newTable(slices.Values(s.Kernels.Ranked()), s.Simulated(), timingFields(Symbol, s.Kernels.Share())...)
}

func callsTable(s *Summary) Table {
	return newTable(slices.Values(s.Calls.Ranked()), s.Simulated(), append(timingFields(Text, s.Calls.Share()),
		number("errors", Count, func(t *Timing) int64 { return t.Errors }))...)
}

func rangesTable(s *Summary) Table {
	marks, isMark := s.Marks.Ranked(), map[*Timing]bool{}
	for _, t := range marks {
		isMark[t] = true
	}
	return newTable(slices.Values(append(s.Ranges.Ranked(), marks...)), s.Simulated(), append(timingFields(Text, s.Ranges.Share()),
		text("kind", Text, func(t *Timing) string {
			if isMark[t] {
				return "mark"
			}
			return "range"
		}))...)
}

func errorsTable(s *Summary) Table {
	return newTable(slices.Values(s.Failures()), s.Simulated(),
		text("name", Text, func(f Failure) string { return f.Call }),
		text("error", Text, func(f Failure) string { return f.Error }),
		number("result", Label, func(f Failure) int64 { return f.Result }),
		number("count", Count, func(f Failure) int64 { return f.Count }))
}

func gpusTable(s *Summary) Table {
	path := text("trace", Text, func(g GPUTime) string { return g.Source.Path })
	path.Detail = len(s.Sources) == 1
	return newTable(slices.Values(s.GPUs()), s.Simulated(),
		number("gpu", Label, func(g GPUTime) int64 { return g.Number }),
		number("busy_ns", Duration, func(g GPUTime) int64 { return g.Busy }),
		number("idle_ns", Duration, func(g GPUTime) int64 { return g.Idle }),
		percent("busy_percent", GPUTime.BusyPercent),
		number("kernels", Count, func(g GPUTime) int64 { return g.Kernels }),
		number("copies", Count, func(g GPUTime) int64 { return g.Copies }),
		text("architecture", Text, func(g GPUTime) string { return g.Architecture }),
		text("product", Text, func(g GPUTime) string { return g.Product }),
		number("compute_units", Count, func(g GPUTime) int64 { return g.ComputeUnits }).detail(),
		text("pci_address", Text, func(g GPUTime) string { return g.PCIAddress }).detail(),
		path)
}

func threadsTable(s *Summary) Table {
	var threads []LastSeen
	for _, src := range s.Sources {
		threads = append(threads, src.Threads()...)
	}
	called := func(l LastSeen) bool { return l.Call.Name != "" }
	return newTable(slices.Values(threads), s.Simulated(),
		number("pid", Label, func(l LastSeen) int64 { return l.PID }),
		number("tid", Label, func(l LastSeen) int64 { return l.TID }),
		text("name", Text, func(l LastSeen) string { return l.Name }),
		text("call", Text, func(l LastSeen) string { return l.Call.Name }).when(called),
		number("start_ns", Time, func(l LastSeen) int64 { return l.Call.Start }).when(called),
		number("end_ns", Time, func(l LastSeen) int64 { return l.Call.End }).when(func(l LastSeen) bool { return l.Call.End != 0 }),
		text("open_ranges", Text, func(l LastSeen) string { return l.OpenRanges }))
}

func librariesTable(s *Summary) Table {
	type loaded struct {
		pid  int64
		path string
	}
	var libraries []loaded
	for _, src := range s.Sources {
		for _, l := range src.Catalog.Libraries {
			libraries = append(libraries, loaded{src.Catalog.Process(l.Process).PID, l.Path})
		}
	}
	return newTable(slices.Values(libraries), s.Simulated(),
		number("pid", Label, func(l loaded) int64 { return l.pid }),
		text("path", Text, func(l loaded) string { return l.path }))
}

func lossesTable(s *Summary) Table {
	return newTable(slices.Values(s.Losses()), s.Simulated(),
		text("cause", Text, func(l trace.Loss) string { return l.Cause }),
		number("count", Count, func(l trace.Loss) int64 { return l.Count }))
}
