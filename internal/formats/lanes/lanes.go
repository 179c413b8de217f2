// Package lanes spreads slices of time that overlap over lanes in which they nest, as timelines need. No time is changed.
package lanes

import (
	"container/heap"
	"math"
)

// Never is the end of a slice that has none.
const Never = math.MaxInt64

// A Row is what people see as one track. Its lanes are numbered from 0. Slices must come in order of start, the longest first.
type Row[T any] struct {
	// Ended is told of each slice that is over, in order of time within its lane.
	Ended func(lane int, end int64, slice T)

	first lane[T]
	more  soonestFree[T]
}

type lane[T any] struct {
	number int
	open   []openSlice[T] // outermost first
}

type openSlice[T any] struct {
	end   int64
	slice T
}

// soonestFree is a heap.
type soonestFree[T any] []*lane[T]

func (l *lane[T]) freeAt() int64 {
	if len(l.open) == 0 {
		return math.MinInt64
	}
	return l.open[0].end
}

func (h soonestFree[T]) Len() int           { return len(h) }
func (h soonestFree[T]) Less(i, j int) bool { return h[i].freeAt() < h[j].freeAt() }
func (h soonestFree[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *soonestFree[T]) Push(l any)        { *h = append(*h, l.(*lane[T])) }
func (h *soonestFree[T]) Pop() any          { panic("lanes are never removed") }

func (r *Row[T]) endBy(l *lane[T], time int64) {
	for last := len(l.open) - 1; last >= 0 && l.open[last].end <= time; last-- {
		r.Ended(l.number, l.open[last].end, l.open[last].slice)
		l.open = l.open[:last]
	}
}

// take adds a slice to the lane if it fits.
func (r *Row[T]) take(l *lane[T], start int64, s openSlice[T], nests bool) bool {
	r.endBy(l, start)
	fits := len(l.open) == 0 || nests && s.end <= l.open[len(l.open)-1].end
	if fits {
		l.open = append(l.open, s)
	}
	return fits
}

// Place returns the lane for a slice, where the caller then begins it. Only a slice that nests may go inside another.
func (r *Row[T]) Place(start, end int64, slice T, nests bool) int {
	s := openSlice[T]{max(start, end), slice}
	if r.take(&r.first, start, s, nests) {
		return 0
	}
	if len(r.more) > 0 && r.take(r.more[0], start, s, nests) {
		defer heap.Fix(&r.more, 0)
		return r.more[0].number
	}
	heap.Push(&r.more, &lane[T]{len(r.more) + 1, []openSlice[T]{s}})
	return len(r.more)
}

// Reach readies lane 0 for an instant, which fits inside any slice.
func (r *Row[T]) Reach(time int64) { r.endBy(&r.first, time) }

// Finish ends the slices that have an end.
func (r *Row[T]) Finish() {
	r.endBy(&r.first, Never-1)
	for _, l := range r.more {
		r.endBy(l, Never-1)
	}
}
