package perfetto

import (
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
	lanes  lanes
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
		p.emit(typeEnd, l.track, l.ends[last])
		l.ends = l.ends[:last]
	}
}

// place returns the track for a slice. The caller then writes its beginning.
func (r *row) place(p *packets, start, end int64) uint64 {
	if len(r.lanes) > 0 {
		l := r.lanes[0]
		l.endBy(p, start)
		if len(l.ends) == 0 || r.nests && end <= l.ends[len(l.ends)-1] {
			l.ends = append(l.ends, end)
			heap.Fix(&r.lanes, 0)
			return l.track
		}
	}
	l := &lane{r.define(), []int64{end}}
	heap.Push(&r.lanes, l)
	return l.track
}

// placeInstant returns the track for an instant, which fits inside any slice.
func (r *row) placeInstant(p *packets, time int64) uint64 {
	if len(r.lanes) == 0 {
		r.lanes = lanes{{track: r.define()}}
	}
	r.lanes[0].endBy(p, time)
	return r.lanes[0].track
}

func (r *row) finish(p *packets) {
	for _, l := range r.lanes {
		l.endBy(p, open-1)
	}
}
