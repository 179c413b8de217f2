package diff

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A stratum is the events of one shape on both sides.
type stratum struct{ a, b *series }

func (s stratum) weight() float64 { return float64(min(s.a.count, s.b.count)) }

// strataOf pairs the shapes that both runs have. If those are few, all events are pooled in one stratum.
func strataOf(a, b *tally) (strata []stratum, pooled bool) {
	whole := []stratum{{&a.series, &b.series}}
	if a.shapes == nil && b.shapes == nil {
		return whole, a.shape != b.shape
	}
	inA, inB := a.byShape(), b.byShape()
	var commonA, commonB int64
	for _, s := range slices.SortedFunc(maps.Keys(inA), func(x, y shape) int {
		return cmp.Or(cmp.Compare(x.size, y.size), cmp.Compare(x.width, y.width), cmp.Compare(x.rank, y.rank))
	}) {
		if inB[s] != nil {
			strata, commonA, commonB = append(strata, stratum{inA[s], inB[s]}), commonA+inA[s].count, commonB+inB[s].count
		}
	}
	if 2*commonA < a.count && 2*commonB < b.count {
		return whole, true
	}
	return strata, false
}

// A measure is one way to say how long events take.
type measure struct {
	of func([]bin) float64
	// A run is cut into at most so many blocks, of at least so many events.
	blocks, perBlock int
	// whole makes one block of fewer events than that.
	whole bool
}

// levels is the measure on each side, for the same mix of shapes.
func (m measure) levels(strata []stratum) (a, b float64) {
	var weights float64
	for _, s := range strata {
		a, b, weights = a+s.weight()*m.of(s.a.bins), b+s.weight()*m.of(s.b.bins), weights+s.weight()
	}
	return a / weights, b / weights
}

// blockRatios compares each stretch of A with the same stretch of B. Neighbouring events are alike, so
// only stretches count as samples; and pairing them cancels warm-up and phases, which both runs have.
func (m measure) blockRatios(strata []stratum) (ratios []float64) {
	a, b := make([]float64, m.blocks), make([]float64, m.blocks)
	used := 0
	for _, s := range strata {
		blocks := min(m.blocks, len(s.a.bins), len(s.b.bins), int(s.weight())/m.perBlock)
		if m.whole {
			blocks = max(blocks, 1)
		}
		for i := range blocks {
			a[used%m.blocks] += s.weight() / float64(blocks) * m.of(s.a.block(i, blocks))
			b[used%m.blocks] += s.weight() / float64(blocks) * m.of(s.b.block(i, blocks))
			used++
		}
	}
	for i := range min(used, m.blocks) {
		ratios = append(ratios, logRatio(a[i], b[i]))
	}
	return ratios
}

// A shift is a change of duration and the most that noise explains, as logarithms of ratios.
type shift struct{ change, noise float64 }

func (s shift) real() bool { return math.Abs(s.change) > s.noise }

// A trial compares the durations of one name.
type trial struct {
	measure
	confidence
	// drift is how far one run differs from the next as a whole, and session how far all of a side's repeated runs may, as with the machine's load.
	drift, session leeway
	// lone is for events that are too few to have a spread.
	lone leeway
	// moment is more drift, in nanoseconds, for events so few that one busy moment can cover them all.
	moment float64
	// preempted is more drift for an event that loses its core, which it does the more often the longer it is.
	preempted float64
}

func (t trial) brief(a, b *tally) float64 {
	const fewest = 16
	if min(a.count, b.count) < fewest {
		return t.moment
	}
	return 0
}

// overlap reports whether some event of each is no longer than one of the other.
func overlap(a, b *tally) bool {
	byPicked := func(x, y bin) int { return cmp.Compare(x.picked, y.picked) }
	return slices.MinFunc(a.bins, byPicked).picked <= slices.MaxFunc(b.bins, byPicked).picked &&
		slices.MinFunc(b.bins, byPicked).picked <= slices.MaxFunc(a.bins, byPicked).picked
}

// once compares two single runs.
func (t trial) once(a, b *tally) shift {
	strata, _ := strataOf(a, b)
	levelA, levelB := t.levels(strata)
	s, shorter := shift{logRatio(levelA, levelB), math.Inf(1)}, min(levelA, levelB)
	ratios := t.blockRatios(strata)
	if len(ratios) == 0 || len(ratios) <= leastFreedom && a.shapes == nil && b.shapes == nil && overlap(a, b) {
		return s
	}
	// Where the blocks show less than the whole does, the rest is noise too.
	size, sign := math.Abs(s.change), math.Copysign(1, s.change)
	shortfall := func(ratio float64) float64 { return max(0, size-sign*ratio) }
	blocks := t.trimmed(ratios)
	drift := t.drift.plus(t.brief(a, b) + min(8*shorter, t.preempted)).at(shorter)
	// However uneven the blocks are, it is enough that every one moved far.
	far := max(t.lone.at(shorter), drift)
	if len(ratios) == t.blocks {
		far = max(drift, math.Log(1.25))
	}
	s.noise = min(drift+blocks.margin+shortfall(blocks.value), far+max(shortfall(ratios[0]), shortfall(ratios[len(ratios)-1])))
	return s
}

// repeated compares any numbers of runs. A change is real if it exceeds their spread, or if even the nearest two runs differ.
func (t trial) repeated(a, b []*tally) shift {
	if len(a) == 1 && len(b) == 1 {
		return t.once(a[0], b[0])
	}
	var reference float64
	place := func(runs []*tally) (logs []float64) {
		for _, run := range runs {
			strata, _ := strataOf(a[0], run)
			first, level := t.levels(strata)
			logs, reference = append(logs, logRatio(first, level)), first
		}
		return logs
	}
	inA, inB := place(a), place(b)
	spread := t.difference(inA, inB)
	session := t.session.plus(t.brief(a[0], b[0]))
	if min(a[0].count, b[0].count) <= leastFreedom { // none of so few need have been left in peace
		session = leeway{max(session.share, t.lone.share/8), t.lone.time / 20}
	}
	s := shift{spread.value, spread.margin + session.at(reference*math.Exp(min(mean(inA), mean(inB))))}
	fromA, fromB := slices.Max(inA), slices.Min(inB)
	if s.change < 0 {
		fromA, fromB = slices.Min(inA), slices.Max(inB)
	}
	if nearest := t.once(a[slices.Index(inA, fromA)], b[slices.Index(inB, fromB)]); nearest.change*s.change > 0 {
		s.noise = min(s.noise, nearest.noise+math.Abs(s.change)-math.Abs(nearest.change))
	}
	return s
}
