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

// A rarity narrows what counts as unusual: only what is longer than least, and at most so many.
type rarity struct{ least, most int64 }

// limit is the longest duration that is not unusual: four times the median, and twice all but the longest
// hundredth, or the longest three. Nothing is unusual among fewer than ten.
func (h *histogram) limit(r rarity) int64 {
	var total int64
	for _, count := range h.counts {
		total += count
	}
	if total < 10 {
		return math.MaxInt64
	}
	return max(r.least, nanoseconds(max(4*h.nthLongest(total/2), 2*h.nthLongest(min(max(total/100, 3), r.most)))))
}

// maxGaps is the most of a track's gaps that can be flagged.
const maxGaps = 1000

// A gapFinder keeps the longest times in which a track has nothing.
type gapFinder struct {
	lengths histogram
	floor   int64 // shorter ones are not kept
	kept    []interval
	paused  []interval // that are still to come
}

func (g *gapFinder) add(gap interval) {
	// Paused time is not idle time.
	for len(g.paused) > 0 && g.paused[0].to <= gap.from {
		g.paused = g.paused[1:]
	}
	if len(g.paused) > 0 && g.paused[0].from < gap.to {
		return
	}
	if g.lengths.add(gap.length()); gap.length() <= g.floor {
		return
	}
	if g.kept = append(g.kept, gap); len(g.kept) == 2*maxGaps {
		slices.SortFunc(g.kept, func(a, b interval) int { return cmp.Compare(b.length(), a.length()) })
		g.floor, g.kept = g.kept[maxGaps].length(), g.kept[:maxGaps]
	}
}

// unusual returns the gaps to flag, in order.
func (g *gapFinder) unusual(r rarity) []interval {
	limit := g.lengths.limit(r)
	gaps := slices.DeleteFunc(g.kept, func(gap interval) bool { return gap.length() <= limit })
	return slices.SortedFunc(slices.Values(gaps), func(a, b interval) int { return cmp.Compare(a.from, b.from) })
}
