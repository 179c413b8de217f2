package timeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

const maxWidth = 1 << 15

// A screen is an interval at a scale.
type screen struct {
	interval
	pixel int64 // rounded up, so that a whole number of nanoseconds is a pixel or more if it is this or more
	// Small events that start in one cell become one entry. Cells count from time 0, so that panning changes no entry.
	cell int64
}

func (r ViewRequest) screen() (screen, error) {
	if r.Width < 1 || r.Width > maxWidth {
		return screen{}, fmt.Errorf("the width must be from 1 to %d pixels, and is %v", maxWidth, r.Width)
	}
	within := r.interval()
	pixel := float64(within.length()) / r.Width
	return screen{within, max(nanoseconds(math.Ceil(pixel)), 1), max(nanoseconds(2*pixel), 1)}, r.check()
}

// entries yields what to draw of a row. An event of a pixel or more is itself, and no entry has a gap of a pixel or more in it.
// Only in a last row that overflows do events overlap, and those are joined.
func (s screen) entries(c *cursor, r *row, of *section, yield func(*run)) {
	var open run
	var cellEnd int64
	add := func(next *run) {
		small := next.longest < s.pixel && open.longest < s.pixel
		if open.count > 0 && (next.start < open.end || small && next.start < cellEnd && next.start-open.end < s.pixel) {
			open.extend(next)
			return
		}
		if open.count > 0 {
			yield(&open)
		}
		open, cellEnd = *next, next.start-next.start%s.cell+s.cell
	}
	c.walk(r, func(n *node) bool {
		if !s.touches(n.start, n.end) {
			return false
		}
		dense := n.longest < s.pixel && n.widestGap < s.pixel && (n.end-n.start)/2 <= s.cell && s.holds(n.start, n.end)
		overflowing := open.count > 0 && n.start < open.end && n.widestGap == 0
		if dense || overflowing {
			add(&n.run)
		}
		return !dense && !overflowing
	}, func(events []event) {
		for i := range events {
			if e := &events[i]; s.touches(e.start, e.end) {
				single := e.run()
				if of.isOutlier(e) {
					single.flags |= Outlier
				}
				add(&single)
			}
		}
	})
	if open.count > 0 {
		yield(&open)
	}
}

// A painter makes one View.
type painter struct {
	View
	screen
	cursor
	numbers map[string]int
}

// View returns what to draw. It never waits for the index.
func (t *Timeline) View(ctx context.Context, request ViewRequest) (View, error) {
	on, err := request.screen()
	if err != nil {
		return View{}, err
	}
	p := painter{View{[]string{}, []string{}, []TrackView{}}, on, cursor{ctx: ctx}, map[string]int{}}
	indexing := !isClosed(t.done)
	for _, id := range distinct(request.Tracks) {
		view := TrackView{ID: id}
		switch tr := t.track(id); {
		case tr == nil:
			view.Pending = indexing
		case tr.class == busyClass:
			view.Counter = busyShare(&p.cursor, tr, on)
		case tr.class == counterClass:
			view.Counter = tr.series.view(tr.topic, on)
		default:
			view.Slices = p.slices(tr)
		}
		p.Tracks = append(p.Tracks, view)
	}
	return p.View, cmp.Or(p.err, t.failure())
}

func (p *painter) number(in *section, name string) int {
	number, known := p.numbers[name]
	if !known {
		number = len(p.Names)
		p.numbers[name], p.Names, p.Labels = number, append(p.Names, name), append(p.Labels, in.label(name))
	}
	return number
}

func (p *painter) slices(t *track) *Slices {
	out := &Slices{[]int64{}, []int64{}, []int{}, []int{}, []int64{}, []float32{}, []Flags{}}
	numbers := map[uint32]int{}
	for at, r := range t.rows {
		p.entries(&p.cursor, r, t.section, func(entry *run) {
			number, known := numbers[entry.name]
			if !known {
				number = p.number(t.section, p.name(t.section, entry.name))
				numbers[entry.name] = number
			}
			out.add(entry, at, number)
		})
	}
	// Of the gaps that start in one cell, the longest stands for all.
	for gaps := t.gaps; len(gaps) > 0; {
		var longest interval
		for cell := gaps[0].from / p.cell; len(gaps) > 0 && gaps[0].from/p.cell == cell; gaps = gaps[1:] {
			if p.touches(gaps[0].from, gaps[0].to) && gaps[0].length() > longest.length() {
				longest = gaps[0]
			}
		}
		if longest.length() > 0 {
			out.add(&run{start: longest.from, end: longest.to, flags: Gap}, 0, p.number(t.section, "long gap"))
		}
	}
	return out
}

func (s *Slices) add(r *run, row, name int) {
	density := float32(1)
	if r.covered < r.end-r.start { // three places keep the answer short
		density = float32(math.Ceil(1000*float64(r.covered)/float64(r.end-r.start)) / 1000)
	}
	s.Start, s.End, s.Row, s.Name = append(s.Start, r.start), append(s.End, r.end), append(s.Row, row), append(s.Name, name)
	s.Count, s.Density, s.Flags = append(s.Count, r.count), append(s.Density, density), append(s.Flags, r.flags)
}
