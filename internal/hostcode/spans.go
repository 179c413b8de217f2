package hostcode

import (
	"cmp"
	"slices"
	"sort"
)

// spans maps ranges of addresses, which may overlap, to values. Call index after the last add.
type spans[T any] []span[T]

type span[T any] struct {
	low, high uint64
	value     T
	// The nearest earlier span that ends later, or -1. Until index, its place in the order of adding.
	outer int32
}

func (s *spans[T]) add(low, high uint64, value T) {
	if low < high {
		*s = append(*s, span[T]{low, high, value, int32(len(*s))})
	}
}

func (s spans[T]) index() {
	slices.SortFunc(s, func(a, b span[T]) int {
		if a.low != b.low {
			return cmp.Compare(a.low, b.low)
		}
		return cmp.Or(cmp.Compare(b.high, a.high), cmp.Compare(a.outer, b.outer))
	})
	for i := range s {
		s[i].outer = s.reaching(int32(i-1), s[i].high)
	}
}

// reaching returns the last span up to i that ends after an address, or -1.
func (s spans[T]) reaching(i int32, address uint64) int32 {
	for i >= 0 && s[i].high <= address {
		i = s[i].outer
	}
	return i
}

// at returns the innermost span around an address and, of equal ones, the last added.
func (s spans[T]) at(address uint64) (value T, found bool) {
	after := sort.Search(len(s), func(i int) bool { return s[i].low > address })
	if i := s.reaching(int32(after-1), address); i >= 0 {
		return s[i].value, true
	}
	return value, false
}
