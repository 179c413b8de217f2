package timeline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// matches is the names of a section that have a text in them.
type matches struct {
	byName []bool
	bits   uint64
	count  int64
	starts interval
}

func (s *searcher) match(in *section, text string) *matches {
	m := &matches{byName: make([]bool, in.size), starts: interval{math.MaxInt64, 0}}
	for i := range in.size {
		if !s.has(in, i, text) {
			continue
		}
		n := name{count: 1, starts: interval{0, never}}
		if int(i) < len(in.names) {
			n = in.names[i]
		}
		m.byName[i], m.bits, m.count = true, m.bits|nameBit(i), m.count+n.count
		m.starts = interval{min(m.starts.from, n.starts.from), max(m.starts.to, n.starts.to)}
	}
	return m
}

// has tests each kernel's name once, since they are long and all ranks have them.
func (s *searcher) has(in *section, number uint32, text string) bool {
	test := func() bool { return strings.Contains(strings.ToLower(s.name(in, number)), text) }
	if in.class != kernelClass {
		return test()
	}
	symbol := in.names[number].text
	if _, known := s.kernels[symbol]; !known {
		s.kernels[symbol] = test()
	}
	return s.kernels[symbol]
}

// Search finds events by a part of their name, in order of start, then of track and row. It waits for the whole index.
// If After names no track, an event that starts at its time comes next.
func (t *Timeline) Search(ctx context.Context, request SearchRequest) (result SearchResult, err error) {
	if request.Text == "" {
		return result, nil
	}
	if err := await(ctx, t.done); err != nil {
		return result, err
	}
	s := searcher{cursor: cursor{ctx: ctx, backwards: request.Backwards}, tracks: t.arranged().tracks, matches: map[*section]*matches{}, kernels: map[string]bool{}}
	for _, tr := range s.tracks {
		if s.matches[tr.section] == nil {
			s.matches[tr.section] = s.match(tr.section, strings.ToLower(request.Text))
			result.Matches += s.matches[tr.section].count
		}
	}
	after := position{nanoseconds(request.After.Time), slices.IndexFunc(s.tracks, func(tr *track) bool { return tr.id == request.After.Track }), request.After.Row}
	aroundTheEnd := position{time: -1}
	if request.Backwards {
		aroundTheEnd.time = never
	}
	if result.Found = s.next(after); result.Found == nil {
		result.Found = s.next(aroundTheEnd)
	}
	return result, s.err
}

type position struct {
	time       int64
	track, row int
}

type searcher struct {
	cursor
	tracks  []*track
	matches map[*section]*matches
	kernels map[string]bool
}

// before is in the direction of the search.
func (s *searcher) before(a, b position) bool {
	order := cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.track, b.track), cmp.Compare(a.row, b.row))
	return order != 0 && order > 0 == s.backwards
}

func (s *searcher) next(after position) (nearest *Place) {
	// What is left to look at shrinks with each match.
	left, best := interval{after.time, never}, position{}
	if s.backwards {
		left = interval{0, after.time}
	}
	for number, t := range s.tracks {
		m := s.matches[t.section]
		for at, r := range t.rows {
			s.walk(r, func(n *node) bool {
				return n.names&m.bits != 0 && left.touches(n.start, n.end) && m.starts.touches(n.start, n.end)
			}, func(events []event) {
				for i := range events {
					e := &events[i]
					here := position{e.start, number, at}
					if !m.byName[e.name] || !s.before(after, here) || nearest != nil && !s.before(here, best) {
						continue
					}
					if best, nearest = here, new(found{*e, t, at}.place()); s.backwards {
						left.from = e.start
					} else {
						left.to = e.start
					}
				}
			})
		}
	}
	return nearest
}
