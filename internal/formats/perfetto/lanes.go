package perfetto

import (
	"cmp"
	"container/heap"
	"math"
)

// open is the end of a slice that never ends.
const open = math.MaxInt64

// A row is what people see as one track. Slices on a Perfetto track must nest,
// so those that overlap go on further tracks of the same name, which Perfetto
// draws together. No time is changed. Slices must come in order of start.
type row struct {
	define func() uint64 // makes another track
	nests  bool
	first  lane
	more   lanes
}

type lane struct {
	track uint64
	ends  []int64 // of its open slices, outermost first
}

// lanes is a heap: the lane that is free soonest comes first.
type lanes []*lane

func (l *lane) freeAt() int64 {
	if len(l.ends) == 0 {
		return math.MinInt64
	}
	return l.ends[0]
}

func (ls lanes) Len() int           { return len(ls) }
func (ls lanes) Less(i, j int) bool { return ls[i].freeAt() < ls[j].freeAt() }
func (ls lanes) Swap(i, j int)      { ls[i], ls[j] = ls[j], ls[i] }
func (ls *lanes) Push(l any)        { *ls = append(*ls, l.(*lane)) }
func (ls *lanes) Pop() any          { panic("lanes are never removed") }

// endBy writes the ends of the lane's slices that are over by a time.
func (l *lane) endBy(p *packets, time int64) {
	for last := len(l.ends) - 1; last >= 0 && l.ends[last] <= time; last-- {
		p.begin(typeEnd, l.track, l.ends[last])
		p.end()
		l.ends = l.ends[:last]
	}
}

// take adds a slice to the lane if it fits.
func (l *lane) take(p *packets, start, end int64, nests bool) bool {
	l.endBy(p, start)
	fits := len(l.ends) == 0 || nests && end <= l.ends[len(l.ends)-1]
	if fits {
		l.ends = append(l.ends, end)
	}
	return fits
}

// place returns the track for a slice, which has no end if that is 0. The caller then writes its beginning.
func (r *row) place(p *packets, start, end int64) uint64 {
	end = max(start, cmp.Or(end, open))
	if r.first.take(p, start, end, r.nests) {
		return r.first.track
	}
	if len(r.more) > 0 && r.more[0].take(p, start, end, r.nests) {
		defer heap.Fix(&r.more, 0)
		return r.more[0].track
	}
	l := &lane{r.define(), []int64{end}}
	heap.Push(&r.more, l)
	return l.track
}

// placeInstant returns the track for an instant, which fits inside any slice.
func (r *row) placeInstant(p *packets, time int64) uint64 {
	r.first.endBy(p, time)
	return r.first.track
}

func (r *row) finish(p *packets) {
	r.first.endBy(p, open-1)
	for _, l := range r.more {
		l.endBy(p, open-1)
	}
}
