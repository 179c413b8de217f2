package rocprof

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/roclens/roclens/trace"
)

func submitted(d *trace.Dispatch) int64 { return cmp.Or(d.Submit, d.Start) }

// asSubmitted yields the dispatches in the order in which the host handed them over, which is how
// rocprof counts them. It holds only those that one in a later chunk may come before.
func asSubmitted(r *trace.Reader) iter.Seq[*trace.Dispatch] {
	return func(yield func(*trace.Dispatch) bool) {
		var earliest []int64 // from each chunk on
		for rows := range trace.Events[trace.Dispatch](r, trace.Always) {
			first := int64(math.MaxInt64)
			for i := range rows {
				first = min(first, submitted(&rows[i]))
			}
			earliest = append(earliest, first)
		}
		for i := len(earliest) - 2; i >= 0; i-- {
			earliest[i] = min(earliest[i], earliest[i+1])
		}
		type key struct {
			submitted, start int64
			row              *trace.Dispatch
		}
		var held []trace.Dispatch
		leftOver := 0
		var keys []key
		for rows := range trace.Events[trace.Dispatch](r, trace.Always) {
			earliest = earliest[min(1, len(earliest)):]
			// Sorting only when what is held has doubled keeps the work near n log n.
			if len(earliest) > 0 && len(held)+len(rows) < 2*leftOver {
				held = append(held, rows...)
				continue
			}
			keys = keys[:0]
			for _, list := range [][]trace.Dispatch{held, rows} {
				for i := range list {
					keys = append(keys, key{submitted(&list[i]), list[i].Start, &list[i]})
				}
			}
			slices.SortFunc(keys, func(a, b key) int {
				if a.submitted != b.submitted {
					return cmp.Compare(a.submitted, b.submitted)
				}
				return cmp.Compare(a.start, b.start)
			})
			ready := sort.Search(len(keys), func(i int) bool { return len(earliest) > 0 && keys[i].submitted > earliest[0] })
			for _, k := range keys[:ready] {
				if !yield(k.row) {
					return
				}
			}
			leftOver = len(keys) - ready
			held = make([]trace.Dispatch, leftOver)
			for i, k := range keys[ready:] {
				held[i] = *k.row
			}
		}
	}
}
