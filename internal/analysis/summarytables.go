package analysis

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

// timingFields are the statistics of a table's rows.
func timingFields[T any](rows []T, nameUnit Unit, of func(T) *Timing) []field[T] {
	var all []*Timing
	for _, row := range rows {
		all = append(all, of(row))
	}
	share := Share(all)
	statistic := func(name string, get func(*Timing) float64) field[T] {
		return number(name, Duration, func(r T) int64 { return round(get(of(r))) }).when(func(r T) bool { return of(r).Finished() > 0 })
	}
	return []field[T]{
		text("name", nameUnit, func(r T) string { return of(r).Name }),
		number("calls", Count, func(r T) int64 { return of(r).Count }),
		number("total_ns", Duration, func(r T) int64 { return of(r).Total }),
		statistic("mean_ns", (*Timing).Mean),
		statistic("median_ns", func(t *Timing) float64 { return t.Quantile(0.5) }),
		statistic("p99_ns", func(t *Timing) float64 { return t.Quantile(0.99) }),
		statistic("min_ns", func(t *Timing) float64 { return float64(t.Min) }),
		statistic("max_ns", func(t *Timing) float64 { return float64(t.Max) }),
		statistic("deviation_ns", (*Timing).Deviation),
		percent("share_percent", func(r T) float64 { return share(of(r)) }),
		number("unfinished", Count, func(r T) int64 { return of(r).Unfinished }).detail(),
	}
}

func itself(t *Timing) *Timing { return t }

func kernelsTable(s *Summary) Table {
	rows := s.Kernels.Ranked()
	return newTable(slices.Values(rows), s.Simulated(), timingFields(rows, Symbol, itself)...)
}

func callsTable(s *Summary) Table {
	rows := s.Calls.Ranked()
	return newTable(slices.Values(rows), s.Simulated(), append(timingFields(rows, Text, itself),
		number("errors", Count, func(t *Timing) int64 { return t.Errors }).when(func(t *Timing) bool { return t.HasResults }),
		optional("domain", func(t *Timing) string { return t.Group }))...)
}

func rangesTable(s *Summary) Table {
	rows := s.Ranges()
	return newTable(slices.Values(rows), s.Simulated(), append(timingFields(rows, Text, func(r RangeTiming) *Timing { return r.Timing }),
		text("kind", Text, func(r RangeTiming) string {
			if r.Mark {
				return "mark"
			}
			return "range"
		}),
		optional("marker", func(r RangeTiming) string { return r.Group }),
		number("bytes", Bytes, func(r RangeTiming) int64 { return r.Bytes }),
		number("kernels", Count, func(r RangeTiming) int64 { return r.Owned.Kernels }),
		number("copies", Count, func(r RangeTiming) int64 { return r.Owned.Copies }),
		number("gpu_ns", Duration, func(r RangeTiming) int64 { return r.Owned.Time }))...)
}

func graphsTable(s *Summary) Table {
	rows := s.GraphNodes()
	return newTable(slices.Values(rows), s.Simulated(), slices.Concat([]field[GraphNode]{
		number("pid", Label, func(n GraphNode) int64 { return n.Source.Catalog.Process(n.Process).PID }).unless(0),
		number("graph", Label, func(n GraphNode) int64 { return n.Graph }),
		number("node", Label, func(n GraphNode) int64 { return n.Node }),
	}, timingFields(rows, Symbol, func(n GraphNode) *Timing { return n.Timing }), []field[GraphNode]{
		traceField(len(s.Sources), func(n GraphNode) string { return n.Source.Path }),
	})...)
}

func memoryTable(s *Summary) Table {
	return newTable(slices.Values(s.Memory()), s.Simulated(),
		number("pid", Label, func(m *Memory) int64 { return m.Source.Catalog.Process(m.Process).PID }).unless(0),
		gpuField("gpu", func(m *Memory) (*trace.Catalog, trace.GPUID) { return m.Source.Catalog, m.GPU }),
		number("peak_bytes", Bytes, func(m *Memory) int64 { return m.Max }).when((*Memory).Sampled),
		number("peak_ns", Time, func(m *Memory) int64 { return m.MaxTime }).when((*Memory).Sampled),
		number("final_bytes", Bytes, func(m *Memory) int64 { return m.Last }).when((*Memory).Sampled),
		number("allocations", Count, func(m *Memory) int64 { return m.Allocations }),
		number("never_freed", Count, func(m *Memory) int64 { return m.NeverFreed }),
		number("never_freed_bytes", Bytes, func(m *Memory) int64 { return m.NeverFreedBytes }),
		traceField(len(s.Sources), func(m *Memory) string { return m.Source.Path }))
}

func sensorsTable(s *Summary) Table {
	return newTable(slices.Values(s.Sensors()), s.Simulated(),
		gpuField("gpu", func(r *Sensor) (*trace.Catalog, trace.GPUID) { return r.Source.Catalog, r.GPU }),
		text("metric", Text, func(r *Sensor) string { return r.Metric }),
		number("samples", Count, func(r *Sensor) int64 { return r.Samples }),
		measure("mean", func(r *Sensor) (string, int64) { return r.Metric, r.Mean() }),
		measure("min", func(r *Sensor) (string, int64) { return r.Metric, r.Min }),
		measure("max", func(r *Sensor) (string, int64) { return r.Metric, r.Max }),
		traceField(len(s.Sources), func(r *Sensor) string { return r.Source.Path }))
}

func errorsTable(s *Summary) Table {
	return newTable(slices.Values(s.Failures()), s.Simulated(),
		text("name", Text, func(f Failure) string { return f.Call }),
		text("error", Text, func(f Failure) string { return f.Error }),
		number("result", Label, func(f Failure) int64 { return f.Result }),
		number("count", Count, func(f Failure) int64 { return f.Count }))
}

func gpusTable(s *Summary) Table {
	return newTable(slices.Values(s.GPUs()), s.Simulated(),
		number("gpu", Label, func(g GPUTime) int64 { return g.Number }).unless(trace.Unknown),
		number("busy_ns", Duration, func(g GPUTime) int64 { return g.Busy }),
		number("idle_ns", Duration, func(g GPUTime) int64 { return g.Idle }),
		number("paused_ns", Duration, func(g GPUTime) int64 { return g.Paused }),
		percent("busy_percent", GPUTime.BusyPercent),
		number("kernels", Count, func(g GPUTime) int64 { return g.Kernels }),
		number("copies", Count, func(g GPUTime) int64 { return g.Copies }),
		optional("architecture", func(g GPUTime) string { return g.Architecture }),
		optional("product", func(g GPUTime) string { return g.Product }),
		number("compute_units", Count, func(g GPUTime) int64 { return g.ComputeUnits }).unless(0).detail(),
		optional("pci_address", func(g GPUTime) string { return g.PCIAddress }).detail(),
		traceField(len(s.Sources), func(g GPUTime) string { return g.Source.Path }))
}

func threadsTable(s *Summary) Table {
	var threads []LastSeen
	for _, src := range s.Sources {
		threads = append(threads, src.Threads()...)
	}
	called := func(l LastSeen) bool { return l.Call.Name != "" }
	return newTable(slices.Values(threads), s.Simulated(),
		number("pid", Label, func(l LastSeen) int64 { return l.PID }).unless(0),
		number("tid", Label, func(l LastSeen) int64 { return l.TID }).unless(0),
		optional("name", func(l LastSeen) string { return l.Name }),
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
		number("pid", Label, func(l loaded) int64 { return l.pid }).unless(0),
		text("path", Text, func(l loaded) string { return l.path }))
}

func lossesTable(s *Summary) Table {
	return newTable(slices.Values(s.Losses()), s.Simulated(),
		text("cause", Text, func(l trace.Loss) string { return l.Cause }),
		number("count", Count, func(l trace.Loss) int64 { return l.Count }))
}
