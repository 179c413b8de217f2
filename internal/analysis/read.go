package analysis

import (
	"math"
	"slices"

	"github.com/roclens/roclens/trace"
)

// An Input is an open trace.
type Input struct {
	Path  string   // for people
	Files []string // that it was read from
	*trace.Reader
}

// Simulated reports whether any of the traces is from the virtual GPU.
func Simulated(inputs []Input) bool {
	return slices.ContainsFunc(inputs, func(in Input) bool { return in.Simulated() })
}

// Needs says what must be read and kept to answer a question.
type Needs uint

// The things that a question can need.
const (
	NeedCalls Needs = 1 << iota
	NeedRanges
	NeedDispatches
	NeedCopies
	NeedAllocations
	NeedSamples
	NeedActivities
	NeedSyncs
	NeedCollectives
	NeedQuantiles

	NeedAllEvents = NeedQuantiles - 1
)

// An eventKind is how to measure and to read one list of a Batch.
type eventKind struct {
	need Needs
	size func(*trace.Reader) int64
	read func(*trace.Reader, *Source)
}

var eventKinds = []eventKind{
	kindOf(NeedCalls, (*Source).addCalls),
	kindOf(NeedRanges, (*Source).addRanges),
	kindOf(NeedDispatches, (*Source).addDispatches),
	kindOf(NeedCopies, (*Source).addCopies),
	kindOf(NeedAllocations, (*Source).addAllocations),
	kindOf(NeedSamples, (*Source).addSamples),
	kindOf(NeedActivities, (*Source).addActivities),
	kindOf(NeedSyncs, (*Source).addSyncs),
	kindOf(NeedCollectives, (*Source).addCollectives),
}

func kindOf[T any, P trace.Event[T]](need Needs, add func(*Source, []T)) eventKind {
	return eventKind{need, trace.Size[T, P], func(r *trace.Reader, src *Source) {
		for rows := range trace.Events[T, P](r, trace.Always) {
			add(src, rows)
		}
	}}
}

// Bytes is how much of the traces must be read.
func (n Needs) Bytes(inputs []Input) (total int64) {
	for _, in := range inputs {
		for _, kind := range eventKinds {
			if n&kind.need != 0 {
				total += kind.size(in.Reader)
			}
		}
	}
	return total
}

// Summarize reads what is needed of the traces.
func Summarize(inputs []Input, needs Needs) *Summary {
	s := newSummary(needs&NeedQuantiles != 0, math.MaxInt)
	for _, in := range inputs {
		src := s.AddSource(in.Path, &in.Catalog)
		src.Ending = in.Ending
		for _, kind := range eventKinds {
			if needs&kind.need != 0 {
				kind.read(in.Reader, src)
			}
		}
		src.Add(&trace.Batch{Losses: in.Losses()})
	}
	return s
}
