package analysis

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/trace"
)

func TestStatisticsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		distinct := rapid.SliceOfN(rapid.OneOf(rapid.Int64Range(-3, 100), rapid.Int64Range(0, 1e12)), 2, 20).Draw(t, "durations")
		all := slices.Repeat(distinct, rapid.SampledFrom([]int{1, 3, countedBelow/len(distinct) + 1}).Draw(t, "repeats"))
		timing := Timing{samples: &samples{}}
		timing.add(5, 0)
		var sum, squares float64
		for _, d := range all {
			timing.add(1000, 1000+d)
			sum += float64(d)
		}
		n := float64(len(all))
		for _, d := range all {
			squares += math.Pow(float64(d)-sum/n, 2)
		}
		slices.Sort(all)
		rank := 0.99 * (n - 1)
		below := all[int(rank)]
		for name, pair := range map[string][2]float64{
			"finished":  {float64(timing.Finished()), n},
			"mean":      {timing.Mean(), sum / n},
			"min":       {float64(timing.Min), float64(all[0])},
			"max":       {float64(timing.Max), float64(all[len(all)-1])},
			"median":    {timing.Quantile(0.5), float64(all[len(all)/2]+all[(len(all)-1)/2]) / 2},
			"p99":       {timing.Quantile(0.99), float64(below) + (rank-math.Floor(rank))*float64(all[int(rank)+1]-below)},
			"deviation": {timing.Deviation(), math.Sqrt(squares / (n - 1))},
		} {
			if math.Abs(pair[0]-pair[1]) > 0.01+1e-8*math.Abs(pair[1]) {
				t.Fatalf("%s is %v, want %v", name, pair[0], pair[1])
			}
		}
	})
}

func TestBusyTimeIsAUnion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := NewLiveSummary()
		src := s.AddSource("", &trace.Catalog{GPUs: []trace.GPU{{}}})
		covered, floor := map[int64]bool{}, int64(1)
		first, last := int64(math.MaxInt64), int64(0)
		for range rapid.IntRange(1, 40).Draw(t, "events") {
			w := trace.Work{GPU: 1, Start: floor + rapid.Int64Range(0, 60).Draw(t, "start")}
			w.End = w.Start + rapid.Int64Range(0, 20).Draw(t, "length")
			for ns := w.Start; ns < w.End; ns++ {
				covered[ns] = true
			}
			first, last = min(first, w.Start), max(last, w.End)
			if rapid.Bool().Draw(t, "is a copy") {
				src.Add(&trace.Batch{Copies: []trace.Copy{{Work: w}}})
			} else {
				src.Add(&trace.Batch{Dispatches: []trace.Dispatch{{Work: w}, {Work: trace.Work{GPU: 1, Submit: 1}}}})
			}
			floor += rapid.Int64Range(0, 15).Draw(t, "settled")
			src.Settle(floor)
		}
		if g := s.GPUs()[0]; g.Busy != int64(len(covered)) || g.Busy+g.Idle != last-first {
			t.Fatalf("busy %d and idle %d; want %d of %d", g.Busy, g.Idle, len(covered), last-first)
		}
	})
}

func TestLiveSummaryBoundsItsNames(t *testing.T) {
	s := NewLiveSummary()
	src := s.AddSource("", &trace.Catalog{})
	const steps = 100_000
	for i := range steps {
		src.Add(&trace.Batch{Ranges: []trace.Range{{Start: 1, End: 2, Name: fmt.Sprint("step ", i)}, {Start: 1, End: 3, Name: "forward"}}})
	}
	ranked := s.Ranges()
	if len(ranked) > 70_000 || ranked[0].Count != steps || ranked[1].Name != OtherNames || ranked[1].Count+int64(len(ranked))-2 != steps {
		t.Errorf("%d names, led by %+v and %+v", len(ranked), ranked[0], ranked[1])
	}
}
