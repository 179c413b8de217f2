package timeline

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

type sample struct{ time, value int64 }

const blockSamples = 128

// A series is a counter's samples in order, with the range of values in each block of them.
type series struct {
	samples []sample
	blocks  []interval
	highest int64
}

func indexSamples(s *section) error {
	r := s.source.Clone()
	for samples := range trace.Events[trace.Sample](r, trace.Always) {
		for _, from := range samples {
			k := key{class: counterClass, owner: int64(from.Process), gpu: from.GPU, topic: from.Metric}
			t := s.byKey[k]
			if t == nil {
				t = s.add(k)
				t.series = new(series)
			}
			t.series.samples = append(t.series.samples, sample{from.Time - s.source.origin, from.Value})
		}
	}
	for _, t := range s.tracks {
		t.series.finish()
	}
	return r.Err()
}

func (s *series) finish() {
	// Of samples at one time the least holds, as in the tables.
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(b.value, a.value)) })
	for block := range slices.Chunk(s.samples, blockSamples) {
		values := interval{block[0].value, block[0].value}
		for _, one := range block {
			values = interval{min(values.from, one.value), max(values.to, one.value)}
		}
		s.blocks, s.highest = append(s.blocks, values), max(s.highest, values.to)
	}
}

// extremes is about the samples from one index to before another.
func (s *series) extremes(from, to int) (low, high int64) {
	low, high = s.samples[from].value, s.samples[from].value
	for from < to {
		if from%blockSamples == 0 && from+blockSamples <= to {
			block := s.blocks[from/blockSamples]
			low, high, from = min(low, block.from), max(high, block.to), from+blockSamples
		} else {
			low, high, from = min(low, s.samples[from].value), max(high, s.samples[from].value), from+1
		}
	}
	return low, high
}

func (s *series) firstAfter(time int64) int {
	return sort.Search(len(s.samples), func(i int) bool { return s.samples[i].time > time })
}

// view gives the samples of each cell a step with their range, and another with the last.
func (s *series) view(metric string, on screen) *Counter {
	top := max(s.highest, 1)
	if strings.HasSuffix(metric, "_percent") {
		top = max(top, 100)
	}
	counter := newCounter(metric, top)
	for i, end := max(s.firstAfter(on.from)-1, 0), s.firstAfter(on.to); i < end; {
		first := s.samples[i]
		next := max(i+1, min(end, s.firstAfter(first.time-first.time%on.cell+on.cell-1)))
		low, high := s.extremes(i, next)
		counter.step(first.time, low, high)
		last := s.samples[next-1]
		counter.step(last.time, last.value, last.value)
		i = next
	}
	return counter
}

func newCounter(metric string, top int64) *Counter {
	return &Counter{[]int64{}, []int64{}, []int64{}, top, units.Measured(metric, top), metric}
}

// step adds one unless it changes nothing.
func (c *Counter) step(time, low, high int64) {
	if last := len(c.Time) - 1; last < 0 || c.Low[last] != low || c.High[last] != high {
		c.Time, c.Low, c.High = append(c.Time, time), append(c.Low, low), append(c.High, high)
	}
}
