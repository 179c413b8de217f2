package analysis

import (
	"math"
	"slices"

	"github.com/roclens/roclens/trace"
)

// An Input is an open trace.
type Input struct {
	Path string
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
	NeedQuantiles

	NeedAllEvents = NeedCalls | NeedRanges | NeedDispatches | NeedCopies
)

// Bytes is how much of the traces must be read.
func (n Needs) Bytes(inputs []Input) (total int64) {
	for _, in := range inputs {
		for need, bytes := range map[Needs]int64{
			NeedCalls: trace.Size[trace.Call](in.Reader), NeedRanges: trace.Size[trace.Range](in.Reader),
			NeedDispatches: trace.Size[trace.Dispatch](in.Reader), NeedCopies: trace.Size[trace.Copy](in.Reader),
		} {
			if n&need != 0 {
				total += bytes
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
		addAll(src, in, needs&NeedCalls, func(rows []trace.Call) trace.Batch { return trace.Batch{Calls: rows} })
		addAll(src, in, needs&NeedRanges, func(rows []trace.Range) trace.Batch { return trace.Batch{Ranges: rows} })
		addAll(src, in, needs&NeedDispatches, func(rows []trace.Dispatch) trace.Batch { return trace.Batch{Dispatches: rows} })
		addAll(src, in, needs&NeedCopies, func(rows []trace.Copy) trace.Batch { return trace.Batch{Copies: rows} })
		src.Add(&trace.Batch{Losses: in.Losses()})
	}
	return s
}

func addAll[T any, P trace.Event[T]](src *Source, in Input, needed Needs, batchOf func([]T) trace.Batch) {
	if needed != 0 {
		for rows := range trace.Events[T, P](in.Reader, trace.Always) {
			batch := batchOf(rows)
			src.Add(&batch)
		}
	}
}
