package timeline

import "sort"

// precedes orders events by start, the longest first.
func precedes(a, b *event) bool { return a.start < b.start || a.start == b.start && a.end > b.end }

// A sorter is a merge sort that moves only what is out of place. Events come in long ordered runs,
// on which it is several times faster than slices.SortFunc.
type sorter struct{ spare []event }

// sort is told how many events at the front are in order already.
func (s *sorter) sort(events []event, ordered int) {
	for ordered = max(ordered, 1); ordered < len(events) && !precedes(&events[ordered], &events[ordered-1]); {
		ordered++
	}
	if ordered >= len(events) {
		return
	}
	middle := max(ordered, len(events)/2)
	s.sort(events[:middle], ordered)
	s.sort(events[middle:], 0)
	s.merge(events, middle)
}

func (s *sorter) merge(events []event, right int) {
	to := sort.Search(right, func(i int) bool { return precedes(&events[right], &events[i]) })
	s.spare = append(s.spare[:0], events[to:right]...)
	for left := s.spare; len(left) > 0; to++ {
		if right < len(events) && precedes(&events[right], &left[0]) {
			events[to], right = events[right], right+1
		} else {
			events[to], left = left[0], left[1:]
		}
	}
}
