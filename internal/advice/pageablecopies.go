package advice

import (
	"fmt"

	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// pageableCopies finds copies to or from pageable memory in at least 5 rounds of a loop. It needs a trace that tells the kind of memory.
//
// Where an asynchronous call blocked, the gain is the idle time that follows it, up to as long as it took. For copies from
// 256 KiB, the gain is what the speed of the trace's own pinned copies would save of the time in which the GPU ran nothing
// else. Without such copies to compare with, all of that time is an upper bound.
var pageableCopies = hostRule("pageable-copies", "copies", pageableHabit, describePageableCopies)

// The first variants are those of blocking copies.
const (
	slowerThanPinned variant = blockingReadback + 1 + iota
	nothingToCompare
)

// largeCopy is the size from which a copy's time is mostly that of moving its bytes.
const largeCopy = 256 << 10

type link struct{ source, destination trace.GPUID }

// pinnedSpeeds has the large pinned copies between the host and each GPU.
type pinnedSpeeds map[link]struct{ count, bytes, time int64 }

func (s *pinnedSpeeds) watch(p *Pass) {
	*s = pinnedSpeeds{}
	watch(p, func(copies []trace.Copy) {
		for i := range copies {
			if c := &copies[i]; c.Memory == trace.Pinned && c.Bytes >= largeCopy && c.Start != 0 && c.End > c.Start {
				sum := (*s)[link{c.Source, c.Destination}]
				sum.count, sum.bytes, sum.time = sum.count+1, sum.bytes+c.Bytes, sum.time+c.End-c.Start
				(*s)[link{c.Source, c.Destination}] = sum
			}
		}
	})
}

// slowPageableCopy returns the habit of the turn's copy, if it has one, and the share of its time that could be saved.
func (w *hostWalk) slowPageableCopy() (*habit, float64) {
	c := w.turn.Copy
	if c.Memory != trace.Pageable || c.Bytes < largeCopy || c.End == c.Start || !byProgram(&c.Work) {
		return nil, 0
	}
	key, saved := habitKey{kind: pageableHabit, variant: nothingToCompare, name: c.Call}, 1.0
	if pinned := w.speeds[link{c.Source, c.Destination}]; pinned.count >= leastRounds {
		key.variant = slowerThanPinned
		saved -= float64(c.Bytes) / float64(pinned.bytes) * float64(pinned.time) / float64(c.End-c.Start)
	}
	h := w.occurAtWork(key)
	h.held += c.End - c.Start
	return h, saved
}

func describePageableCopies(w *hostWalk, h *habit, f *Finding) bool {
	f.Try = w.remedy("Allocate the host's buffer once with hipHostMalloc, or pin it once with hipHostRegister. Only then can hipMemcpyAsync return at once and overlap with kernels.",
		"Use pinned tensors (pin_memory=True, also in the DataLoader), and copy with non_blocking=True.")
	took := fmt.Sprintf("%s, to or from pageable memory, took %s", h.copies("copies"), units.Duration(h.held))
	switch h.variant {
	case slowerThanPinned:
		f.Title = "Pageable copies are slower than pinned ones"
		f.Evidence = fmt.Sprintf("%s. At the speed of this run's pinned copies, the GPU would wait %s less for them.", took, units.Duration(f.Gain))
	case nothingToCompare:
		f.Title, f.Certainty = "Pageable copies hold up the GPU", UpperBound
		f.Evidence = fmt.Sprintf("%s. For %s of that, the GPU ran nothing else.", took, units.Duration(f.Gain))
	default:
		f.Title, f.Evidence = "Pageable memory makes async copies block", heldByCopies(h, f, "pageable copies")
	}
	return h.recurs()
}
