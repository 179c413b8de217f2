package perfetto

import (
	"cmp"

	"github.com/roclens/roclens/internal/formats/lanes"
)

// A row is what people see as one track. Slices on a Perfetto track must nest,
// so those that overlap go on further tracks of the same name, which Perfetto
// draws together. Slices must come in order of start.
type row struct {
	define func() uint64 // makes another track
	nests  bool
	first  struct{ track uint64 }
	more   []uint64
	lanes  lanes.Row[struct{}]
}

func (r *row) track(lane int) uint64 {
	if lane == 0 {
		return r.first.track
	}
	if lane > len(r.more) {
		r.more = append(r.more, r.define())
	}
	return r.more[lane-1]
}

// place returns the track for a slice, which has no end if that is 0. The caller then writes its beginning.
func (r *row) place(p *packets, start, end int64) uint64 {
	if r.lanes.Ended == nil {
		r.lanes.Ended = func(lane int, end int64, _ struct{}) {
			p.begin(typeEnd, r.track(lane), end)
			p.end()
		}
	}
	return r.track(r.lanes.Place(start, cmp.Or(end, lanes.Never), struct{}{}, r.nests))
}

// placeInstant returns the track for an instant.
func (r *row) placeInstant(_ *packets, time int64) uint64 {
	r.lanes.Reach(time)
	return r.first.track
}

func (r *row) finish(*packets) { r.lanes.Finish() }
