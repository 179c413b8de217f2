package analysis

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/roclens/roclens/trace"
)

// splitCollectives finds, for each collective, how long each rank waited for the last to enter.
func (r *roster) splitCollectives() []*group {
	groups := r.matchCollectives()
	for _, g := range groups {
		if g.complete && len(g.members) > 1 {
			newSplitter(r, g).splitAll()
		}
	}
	return groups
}

type splitter struct {
	*group
	clocks     []int // for each member, a number below len(firstEnds)
	firstEnds  []int64
	lastStarts []int64
	// slack is how far two members' times may be out, or trace.Unknown.
	slack int64
	// tight is true if times can be compared without leaning on the collective itself.
	tight bool
}

func newSplitter(r *roster, g *group) *splitter {
	s, numbers := &splitter{group: g, tight: true}, map[int64]int{}
	var worst int64
	for _, m := range g.members {
		rank := r.ranks[m.place]
		if _, known := numbers[rank.Clock]; !known {
			numbers[rank.Clock] = len(numbers)
		}
		s.clocks = append(s.clocks, numbers[rank.Clock])
		if s.tight = s.tight && (rank.Uncertainty == 0 || rank.CollectiveUncertainty > 0); rank.Uncertainty == trace.Unknown {
			s.slack = trace.Unknown
		}
		worst = max(worst, rank.Uncertainty)
	}
	if len(numbers) == 1 {
		s.slack, s.tight = stampError, true
	} else if s.slack != trace.Unknown {
		s.slack = stampError + 2*worst
	}
	s.firstEnds, s.lastStarts = make([]int64, len(numbers)), make([]int64, len(numbers))
	return s
}

// splitAll leaves a group alone if its members' runs too often miss each other: they are then not the same collectives.
func (s *splitter) splitAll() {
	if !s.sameRuns && s.slack == trace.Unknown {
		return
	}
	var sound []int
	misses := 0
	for n := range s.length {
		switch rooted := s.members[0].runs[n].kind.pattern == someMeet; {
		case !s.finished(n) || rooted && !s.tight:
		case rooted || s.overlap(n):
			sound = append(sound, n)
		default:
			misses++
		}
	}
	if misses*10 <= s.length {
		for _, n := range sound {
			s.split(n)
		}
	}
}

func (s *splitter) measure(n int) {
	for c := range s.firstEnds {
		s.firstEnds[c], s.lastStarts[c] = math.MaxInt64, math.MinInt64
	}
	for i, m := range s.members {
		c := s.clocks[i]
		s.firstEnds[c], s.lastStarts[c] = min(s.firstEnds[c], m.runs[n].end), max(s.lastStarts[c], m.runs[n].start)
	}
}

func (s *splitter) overlap(n int) bool {
	s.measure(n)
	for c := range s.firstEnds {
		if s.lastStarts[c] > s.firstEnds[c]+stampError {
			return false
		}
	}
	return s.slack == trace.Unknown || slices.Max(s.lastStarts) <= slices.Min(s.firstEnds)+s.slack
}

// split takes the first ranks of all hosts to leave at once, so that neither an offset nor drift shows as waiting.
func (s *splitter) split(n int) {
	if s.measure(n); s.members[0].runs[n].kind.pattern == someMeet {
		clear(s.firstEnds)
	}
	entry := func(i int) int64 { return s.members[i].runs[n].start - s.firstEnds[s.clocks[i]] }
	last := 0
	for i := range s.members {
		if entry(i) > entry(last) {
			last = i
		}
	}
	for i, m := range s.members {
		run := &m.runs[n]
		run.wait, run.last = min(entry(last)-entry(i), run.length()), int32(s.members[last].place)
	}
}

// A CollectiveWait adds up the collectives of one name, over all ranks.
type CollectiveWait struct {
	Name  string
	Ranks int64 // in the communicator, or 0 if that is not known
	// Runs counts each rank's kernels, and Collectives those sets of them that were matched across the ranks.
	Runs, Collectives int64
	// Total is the sum of the other three.
	Total, Wait, Transfer, Unmatched int64
	// LastRank is the one that the others waited for longest. It was last TimesLast times, and they waited Caused.
	LastRank, TimesLast, Caused int64
}

func (r *roster) collectiveWaits() (all []*CollectiveWait) {
	type key struct {
		kind *collectiveKind
		size int64
	}
	type lateness struct{ times, caused int64 }
	sums, late := map[key]*CollectiveWait{}, map[key]map[int32]lateness{}
	for run := range r.runsOf(r.splitCollectives()) {
		k := key{run.kind, run.group.size}
		if sums[k] == nil {
			sums[k], late[k] = &CollectiveWait{Name: k.kind.name, Ranks: k.size}, map[int32]lateness{}
			all = append(all, sums[k])
		}
		w := sums[k]
		if w.Runs, w.Total = w.Runs+1, w.Total+run.length(); run.last < 0 {
			w.Unmatched += run.length()
			continue
		}
		l := late[k][run.last]
		if l.caused += run.wait; int(run.last) == run.place {
			l.times, w.Collectives = l.times+1, w.Collectives+1
		}
		late[k][run.last], w.Wait, w.Transfer = l, w.Wait+run.wait, w.Transfer+run.length()-run.wait
	}
	for k, w := range sums {
		for place, l := range late[k] {
			if number := r.ranks[place].Number; cmp.Or(cmp.Compare(l.caused, w.Caused), cmp.Compare(l.times, w.TimesLast), cmp.Compare(w.LastRank, number)) > 0 {
				w.LastRank, w.TimesLast, w.Caused = number, l.times, l.caused
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *CollectiveWait) int { return cmp.Compare(b.Total, a.Total) })
	return all
}

// A placedRun is the n-th run of a group's member.
type placedRun struct {
	*collectiveRun
	group    *group
	place, n int
}

// runsOf yields the runs that touch their trace's window, by rank.
func (r *roster) runsOf(groups []*group) iter.Seq[placedRun] {
	type membership struct {
		*group
		*member
	}
	var all []membership
	for _, g := range groups {
		for _, m := range g.members {
			all = append(all, membership{g, m})
		}
	}
	slices.SortStableFunc(all, func(a, b membership) int { return cmp.Compare(a.place, b.place) })
	return func(yield func(placedRun) bool) {
		for _, m := range all {
			window := r.ranks[m.place].Input.Window
			for n := range m.runs {
				if run := &m.runs[n]; run.end != 0 && run.start <= window.To && run.end >= window.From && !yield(placedRun{run, m.group, m.place, n}) {
					return
				}
			}
		}
	}
}
