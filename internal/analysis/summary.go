// Package analysis computes statistics and tables from traces. It prints nothing.
package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

// A Summary adds up the events of one or more traces.
type Summary struct {
	Kernels, Calls, Ranges, Marks Timings
	Copies                        Timings // by direction
	Sources                       []*Source

	failures map[Failure]int64
	losses   map[string]int64
}

// A Source is the part of a Summary that belongs to one trace.
type Source struct {
	Path    string
	Catalog *trace.Catalog
	Ending  *trace.Ending // nil if not known

	lastState
	summary *Summary
	kernels []*Timing // by ID
	gpus    []gpuUse  // by ID
}

type gpuUse struct {
	busy            union
	kernels, copies int64
}

func newSummary(keepDurations bool, room int) *Summary {
	s := &Summary{failures: map[Failure]int64{}, losses: map[string]int64{}}
	for _, ts := range []*Timings{&s.Kernels, &s.Calls, &s.Ranges, &s.Marks, &s.Copies} {
		ts.keepDurations, ts.room = keepDurations, room
	}
	s.Kernels.room = math.MaxInt // the catalog holds their names anyway
	return s
}

// NewLiveSummary returns a Summary whose memory does not grow with the length
// of a run. It has no quantiles, and tells apart some 50,000 names of ranges.
func NewLiveSummary() *Summary { return newSummary(false, 12<<20) }

// AddSource starts on another trace. Its catalog may still grow.
func (s *Summary) AddSource(path string, catalog *trace.Catalog) *Source {
	source := &Source{Path: path, Catalog: catalog, summary: s}
	s.Sources = append(s.Sources, source)
	return source
}

// Add counts a batch of the source's events.
func (src *Source) Add(b *trace.Batch) {
	s := src.summary
	for i := range b.Calls {
		c := &b.Calls[i]
		t := s.Calls.of(c.Name)
		t.add(c.Start, c.End)
		if i+1 == len(b.Calls) || b.Calls[i+1].Thread != c.Thread || b.Calls[i+1].Start < c.Start {
			src.noteCall(c)
		}
		if c.Error != "" {
			t.Errors++
			s.failures[Failure{Call: t.Name, Error: c.Error, Result: c.Result}]++
		}
	}
	for i := range b.Ranges {
		r, timings := &b.Ranges[i], &s.Ranges
		if r.Kind == trace.Mark {
			timings = &s.Marks
		}
		timings.of(r.Name).add(r.Start, r.End)
		if r.End == 0 {
			src.noteOpenRange(r)
		}
	}
	for i := range b.Dispatches {
		d := &b.Dispatches[i]
		src.kernel(d.Kernel).add(d.Start, d.End)
		src.use(&d.Work).kernels++
		if d.InFlight != 0 {
			src.noteInFlight(d)
		}
	}
	for i := range b.Copies {
		c := &b.Copies[i]
		t := s.Copies.of(c.Direction())
		t.add(c.Start, c.End)
		t.Bytes += c.Bytes
		src.use(&c.Work).copies++
	}
	for _, l := range b.Losses {
		s.losses[l.Cause] += l.Count
	}
}

// entry returns a definition's place in a list that it grows to fit. Unknown IDs share place 0.
func entry[T any](list *[]T, id int64, defined int) *T {
	if len(*list) <= defined {
		*list = append(*list, make([]T, defined+1-len(*list))...)
	}
	if uint64(id) > uint64(defined) {
		id = 0
	}
	return &(*list)[id]
}

// KernelName is how a kernel is called in every table and export.
func KernelName(k trace.Kernel) string { return cmp.Or(symbol.Demangle(k.Symbol), "(unknown kernel)") }

func (src *Source) kernel(id trace.KernelID) *Timing {
	t := entry(&src.kernels, int64(id), len(src.Catalog.Kernels))
	if *t == nil {
		*t = src.summary.Kernels.of(KernelName(src.Catalog.Kernel(id)))
	}
	return *t
}

func (src *Source) use(w *trace.Work) *gpuUse {
	use := entry(&src.gpus, int64(w.GPU), len(src.Catalog.GPUs))
	use.busy.add(w.Start, w.End)
	return use
}

// Settle promises that no GPU work that is still to be added starts before a time, which frees memory.
func (src *Source) Settle(time int64) {
	for i := range src.gpus {
		src.gpus[i].busy.settle(time)
	}
}

// Simulated reports whether any trace is from the virtual GPU.
func (s *Summary) Simulated() bool {
	return slices.ContainsFunc(s.Sources, func(src *Source) bool { return src.Catalog.Simulated() })
}

// HasGPUWork reports whether there is any kernel or copy.
func (s *Summary) HasGPUWork() bool { return len(s.Kernels.rows)+len(s.Copies.rows) > 0 }

// GPUTime is how a GPU spent the time from its first start to its last end. It
// is busy while it runs any kernel or copy.
type GPUTime struct {
	trace.GPU
	Source          *Source
	Busy, Idle      int64
	Kernels, Copies int64
}

// BusyPercent is the busy share of the time.
func (g GPUTime) BusyPercent() float64 { return 100 * float64(g.Busy) / float64(max(g.Busy+g.Idle, 1)) }

// GPUs returns every GPU that the programs could see, by trace and number.
func (s *Summary) GPUs() (all []GPUTime) {
	for _, src := range s.Sources {
		first := len(all)
		for i, g := range src.Catalog.GPUs {
			use := entry(&src.gpus, int64(i+1), len(src.Catalog.GPUs))
			busy := use.busy.length()
			all = append(all, GPUTime{g, src, busy, use.busy.span.end - use.busy.span.start - busy, use.kernels, use.copies})
		}
		slices.SortFunc(all[first:], func(a, b GPUTime) int { return cmp.Compare(a.Number, b.Number) })
	}
	return all
}

// A Failure is how often one call failed in one way.
type Failure struct {
	Call, Error   string
	Result, Count int64
}

// Failures returns the failures, the most frequent first.
func (s *Summary) Failures() (all []Failure) {
	for f, count := range s.failures {
		f.Count = count
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Call, b.Call), cmp.Compare(a.Result, b.Result))
	})
	return all
}

// Losses returns the losses, one for each cause.
func (s *Summary) Losses() []trace.Loss { return LossList(s.losses) }

// LossList puts counts by cause in order of cause.
func LossList(counts map[string]int64) (all []trace.Loss) {
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, trace.Loss{Cause: cause, Count: counts[cause]})
	}
	return all
}
