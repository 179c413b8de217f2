package analysis

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

var rangeKinds = [...]string{trace.Nested: "nested", trace.Overlap: "overlap", trace.Mark: "mark"}

// spansTable has a row for each time that a range was entered.
func spansTable(inputs []Input) Table {
	type row = *eventRow[trace.Range]
	return eventTable(inputs, nil, slices.Concat(
		[]field[row]{
			text("name", Text, func(r row) string { return r.event.Name }),
			text("marker", Text, func(r row) string { return r.event.Marker.String() }),
			text("kind", Text, func(r row) string {
				if uint64(r.event.Kind) >= uint64(len(rangeKinds)) {
					return "unknown"
				}
				return rangeKinds[r.event.Kind]
			}),
		},
		threadFields(func(r row) trace.ThreadID { return r.event.Thread }),
		spanFields[trace.Range](),
		[]field[row]{number("bytes", Bytes, func(r row) int64 { return r.event.Bytes }).unless(0)})...)
}
