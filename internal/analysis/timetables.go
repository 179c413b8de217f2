package analysis

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

const needBlame = needWork | NeedCalls | NeedRanges | NeedSyncs | NeedActivities

// timeTables say where the time went.
var timeTables = []Definition{
	{Name: "breakdown", Needs: needWork | NeedActivities, domains: "kernels", fromEvents: breakdownTable},
	{Name: "idle", Needs: needBlame, domains: "kernels", fromEvents: idleTable},
	{Name: "launches", Needs: NeedDispatches | NeedCalls, domains: "kernels", fromEvents: launchesTable},
	{Name: "iterations", Needs: needWork | NeedRanges, domains: "ranges", fromEvents: iterationsTable},
	{Name: "critical_path", Needs: needBlame, domains: "kernels", fromEvents: criticalPathTable},
}

// A resultRow is a result, with its trace.
type resultRow[T any] struct {
	*Input
	result T
}

// resultTable has the results of each trace in turn. It works them out when the table is made, so that a progress meter covers that.
func resultTable[T any](inputs []Input, results func(Input) []T, fields ...field[resultRow[T]]) Table {
	var rows []resultRow[T]
	for i := range inputs {
		for _, result := range results(inputs[i]) {
			rows = append(rows, resultRow[T]{&inputs[i], result})
		}
	}
	return newTable(slices.Values(rows), Simulated(inputs), append(fields, traceField(len(inputs), func(r resultRow[T]) string { return r.Path }))...)
}

func breakdownTable(inputs []Input) Table {
	type row = resultRow[Breakdown]
	return resultTable(inputs, Breakdowns,
		gpuField("gpu", func(r row) (*trace.Catalog, trace.GPUID) { return &r.Catalog, r.result.GPU }),
		number("wall_ns", Duration, func(r row) int64 { return r.result.End - r.result.Start }),
		number("compute_ns", Duration, func(r row) int64 { return r.result.Compute }),
		number("exposed_communication_ns", Duration, func(r row) int64 { return r.result.ExposedCommunication }),
		number("exposed_copies_ns", Duration, func(r row) int64 { return r.result.ExposedCopies }),
		number("idle_ns", Duration, func(r row) int64 { return r.result.Idle }),
		number("paused_ns", Duration, func(r row) int64 { return r.result.Paused }),
		number("busy_ns", Duration, func(r row) int64 { return r.result.Busy() }).detail(),
		number("communication_ns", Duration, func(r row) int64 { return r.result.Communication }).detail(),
		number("copies_ns", Duration, func(r row) int64 { return r.result.Copies }).detail(),
		number("start_ns", Time, func(r row) int64 { return r.result.Start }).detail(),
		number("end_ns", Time, func(r row) int64 { return r.result.End }).detail(),
	)
}

func blameFields() []field[resultRow[*Blame]] {
	type row = resultRow[*Blame]
	return []field[row]{
		text("cause", Text, func(r row) string { return r.result.Cause.String() }),
		text("name", Symbol, func(r row) string { return r.result.Name }).when(func(r row) bool { return r.result.Name != "" }),
		number("count", Count, func(r row) int64 { return r.result.Count }),
		number("total_ns", Duration, func(r row) int64 { return r.result.Time }),
		percent("share_percent", func(r row) float64 { return Percentage(r.result.Time, r.result.Whole) }),
		number("longest_ns", Duration, func(r row) int64 { return r.result.Longest }),
		number("longest_start_ns", Time, func(r row) int64 { return r.result.LongestStart }),
	}
}

func idleTable(inputs []Input) Table {
	gpu := gpuField("gpu", func(r resultRow[*Blame]) (*trace.Catalog, trace.GPUID) { return &r.Catalog, r.result.GPU })
	return resultTable(inputs, IdleBlames, slices.Insert(blameFields(), 0, gpu)...)
}

func criticalPathTable(inputs []Input) Table {
	return resultTable(inputs, PathBlames, blameFields()...)
}

func launchesTable(inputs []Input) Table {
	type row = *Launches
	phase := func(name string, of func(row) *Timing) []field[row] {
		known := func(r row) bool { return of(r).Count > 0 }
		return []field[row]{
			number(name+"_mean_ns", Duration, func(r row) int64 { return round(of(r).Mean()) }).when(known),
			number(name+"_min_ns", Duration, func(r row) int64 { return of(r).Min }).when(known).detail(),
			number(name+"_max_ns", Duration, func(r row) int64 { return of(r).Max }).when(known),
			number(name+"_total_ns", Duration, func(r row) int64 { return of(r).Total }).when(known).detail(),
		}
	}
	return newTable(slices.Values(KernelLaunches(inputs)), Simulated(inputs), slices.Concat(
		[]field[row]{
			text("name", Symbol, func(r row) string { return r.Name }),
			number("calls", Count, func(r row) int64 { return r.Run.Count }),
		},
		phase("launch", func(r row) *Timing { return &r.Launch }),
		phase("queue", func(r row) *Timing { return &r.Queue }),
		phase("run", func(r row) *Timing { return &r.Run }),
		[]field[row]{
			number("queued", Count, func(r row) int64 { return r.Queued }).when(func(r row) bool { return r.Queue.Count > 0 }).detail(),
			number("queue_max_start_ns", Time, func(r row) int64 { return r.LongestQueueStart }).unless(0).detail(),
		})...)
}

func iterationsTable(inputs []Input) Table {
	type row = resultRow[*Iterations]
	hasWork := func(r row) bool { return r.result.WithWork > 0 }
	repeats := func(r row) bool { return r.result.Count >= 3 }
	return resultTable(inputs, RangeIterations,
		text("name", Text, func(r row) string { return r.result.Name }),
		number("count", Count, func(r row) int64 { return r.result.Count }),
		number("total_ns", Duration, func(r row) int64 { return r.result.Total }).detail(),
		number("host_ns", Duration, func(r row) int64 { return r.result.Host }).detail(),
		number("projected_ns", Duration, func(r row) int64 { return r.result.Projected }).when(hasWork),
		number("gpu_ns", Duration, func(r row) int64 { return r.result.Work.Time }).when(hasWork).detail(),
		number("kernels", Count, func(r row) int64 { return r.result.Work.Kernels }).detail(),
		number("copies", Count, func(r row) int64 { return r.result.Work.Copies }).detail(),
		number("median_ns", Duration, func(r row) int64 { return round(r.result.Quantile(0.5)) }),
		percent("spread_percent", func(r row) float64 { return r.result.Spread() }).when(repeats),
		number("slowest_ns", Duration, func(r row) int64 { return r.result.Max }),
		number("slowest_start_ns", Time, func(r row) int64 { return r.result.SlowestStart }),
		number("warm_up", Count, func(r row) int64 { count, _ := r.result.WarmUp(); return count }).when(repeats),
		number("warm_up_ns", Duration, func(r row) int64 { _, excess := r.result.WarmUp(); return excess }).when(repeats).detail(),
		percent("drift_percent", func(r row) float64 { drift, _ := r.result.Drift(); return drift }).
			when(func(r row) bool { _, known := r.result.Drift(); return known }),
	)
}
