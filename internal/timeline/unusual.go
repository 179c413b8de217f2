package timeline

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A histogram counts durations in buckets of which four make a doubling. It has only those from the lowest to the highest in use.
type histogram struct {
	lowest int
	counts []int64
}

func bucketOf(duration int64) int {
	d := uint64(duration) | 4
	shift := bits.Len64(d) - 3
	return shift<<2 | int(d>>(shift&63)&3)
}

func topOf(bucket int) float64 { return math.Ldexp(float64(5+bucket&3), bucket>>2) }

func (h *histogram) add(duration int64) {
	bucket := bucketOf(duration)
	if uint(bucket-h.lowest) >= uint(len(h.counts)) {
		h.widen(bucket)
	}
	h.counts[bucket-h.lowest]++
}

func (h *histogram) widen(bucket int) {
	if len(h.counts) == 0 {
		h.lowest = bucket
	}
	below, above := max(h.lowest-bucket, 0), max(bucket-h.lowest-len(h.counts)+1, 0)
	h.lowest, h.counts = h.lowest-below, slices.Concat(make([]int64, below), h.counts, make([]int64, above))
}

// nthLongest rounds up. It counts from 0.
func (h *histogram) nthLongest(n int64) float64 {
	i := len(h.counts) - 1
	for ; n >= h.counts[i]; i-- {
		n -= h.counts[i]
	}
	return topOf(h.lowest + i)
}

// limit is the longest duration that is not unusual: four times the median, and twice all but the longest
// hundredth, or the longest three. Nothing is unusual among fewer than ten.
func (h *histogram) limit(atLeast int64) int64 {
	var total int64
	for _, count := range h.counts {
		total += count
	}
	if total < 10 {
		return math.MaxInt64
	}
	return max(atLeast, nanoseconds(max(4*h.nthLongest(total/2), 2*h.nthLongest(max(total/100, 3)))))
}

// maxGaps is how many of a track's gaps can be flagged: the longest.
const maxGaps = 1000

// A gapFinder keeps the longest times in which a track has nothing.
type gapFinder struct {
	lengths histogram
	floor   int64 // shorter ones are not kept
	kept    []interval
}

func (g *gapFinder) add(gap interval, paused []interval) {
	g.lengths.add(gap.length())
	if gap.length() <= g.floor {
		return
	}
	// Paused time is not idle time.
	next, _ := slices.BinarySearchFunc(paused, gap.from+1, func(p interval, time int64) int { return cmp.Compare(p.to, time) })
	if next < len(paused) && paused[next].from < gap.to {
		return
	}
	if g.kept = append(g.kept, gap); len(g.kept) == 2*maxGaps {
		g.trim()
	}
}

func (g *gapFinder) trim() {
	if len(g.kept) > maxGaps {
		slices.SortFunc(g.kept, func(a, b interval) int { return cmp.Compare(b.length(), a.length()) })
		g.floor, g.kept = g.kept[maxGaps].length(), g.kept[:maxGaps]
	}
}

// unusual returns the gaps to flag, in order.
func (g *gapFinder) unusual() []interval {
	g.trim()
	limit := g.lengths.limit(0)
	gaps := slices.DeleteFunc(g.kept, func(gap interval) bool { return gap.length() <= limit })
	return slices.SortedFunc(slices.Values(gaps), func(a, b interval) int { return cmp.Compare(a.from, b.from) })
}
