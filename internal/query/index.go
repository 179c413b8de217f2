package query

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// A shape is what an index can look up: equal keys, a range of one column, and a bound on another.
// The last two together find the intervals that hold a time, or overlap another.
type shape struct {
	keys           []int
	ranged, bound  int  // columns, or -1
	boundFromAbove bool // or else from below
}

func shapeOf(terms []term) shape {
	s := shape{ranged: -1, bound: -1}
	sides := map[int]int{}
	for _, t := range terms {
		if t.isKey() {
			s.keys = append(s.keys, t.column)
		} else if t.isLower() || t.isUpper() {
			if sides[t.column]++; sides[t.column] > sides[s.ranged] {
				s.ranged = t.column
			}
		}
	}
	for _, t := range terms {
		if t.column != s.ranged && (t.isLower() || t.isUpper()) {
			s.bound, s.boundFromAbove = t.column, t.isUpper()
		}
	}
	return s
}

// A probe is the values to look up.
type probe struct {
	keys      []int64 // 0 for NULL
	from, to  int64
	threshold int64 // the least rank
}

// rank is larger for values that more easily meet the bound.
func (s *shape) rank(value int64) int64 {
	if s.boundFromAbove {
		return ^value
	}
	return value
}

// An index has a block's rows in buckets by the hash of their keys, and in each in order of the ranged column.
type index struct {
	*block
	*shape
	order   []int32
	buckets []int32 // where each begins in order
	shift   int
	// best is a binary tree over order, with the highest rank under each node.
	best []int64
}

func mix(hash uint64, key int64) uint64 {
	return (bits.RotateLeft64(hash, 29) ^ uint64(key)) * 0x9e3779b97f4a7c15
}

func newIndex(b *block, s *shape) *index {
	x := &index{block: b, shape: s, order: make([]int32, b.len()), shift: 64}
	if len(s.keys) > 0 {
		x.shift -= bits.Len(uint(b.len()))
	}
	x.buckets = make([]int32, 1<<(64-x.shift)+1)
	bucketOf := make([]int32, b.len())
	for row := range bucketOf {
		var hash uint64
		for _, column := range s.keys {
			hash = mix(hash, x.value(int32(row), column))
		}
		bucketOf[row] = int32(hash >> x.shift)
		x.buckets[bucketOf[row]]++
	}
	for i := 1; i < len(x.buckets); i++ {
		x.buckets[i] += x.buckets[i-1]
	}
	for row, bucket := range slices.Backward(bucketOf) {
		x.buckets[bucket]--
		x.order[x.buckets[bucket]] = int32(row)
	}
	if s.ranged >= 0 {
		for i := 1; i < len(x.buckets); i++ {
			slices.SortFunc(x.order[x.buckets[i-1]:x.buckets[i]], func(a, b int32) int {
				return cmp.Compare(x.value(a, s.ranged), x.value(b, s.ranged))
			})
		}
	}
	if s.bound >= 0 {
		x.plantTree()
	}
	return x
}

func (x *index) value(row int32, column int) int64 {
	value, _ := x.at(int(row), column)
	return value
}

func (x *index) plantTree() {
	leaves := 1 << bits.Len(uint(len(x.order)))
	x.best = slices.Repeat([]int64{math.MinInt64}, 2*leaves)
	for i, row := range x.order {
		if value, null := x.at(int(row), x.bound); !null {
			x.best[leaves+i] = x.rank(value)
		}
	}
	for node := leaves - 1; node > 0; node-- {
		x.best[node] = max(x.best[2*node], x.best[2*node+1])
	}
}

// firstReaching returns the first place from this one on with at least that rank, or one past them all.
func (x *index) firstReaching(place int, rank int64) int {
	leaves := len(x.best) / 2
	node := leaves + place
	for x.best[node] < rank {
		if node++; node&(node-1) == 0 {
			return leaves
		}
		node >>= bits.TrailingZeros(uint(node))
	}
	for node < leaves {
		if node *= 2; x.best[node] < rank {
			node++
		}
	}
	return node - leaves
}

// A search gives its rows one by one, since EXISTS and LIMIT may want only the first.
type search struct {
	*index
	probe      *probe
	place, end int
}

func (x *index) search(p *probe) search {
	var hash uint64
	for _, key := range p.keys {
		hash = mix(hash, key)
	}
	s := search{x, p, int(x.buckets[hash>>x.shift]), int(x.buckets[hash>>x.shift+1])}
	if x.ranged >= 0 {
		rows := x.order[s.place:s.end]
		s.end = s.place + sort.Search(len(rows), func(i int) bool { return x.value(rows[i], x.ranged) > p.to })
		s.place += sort.Search(len(rows), func(i int) bool { return x.value(rows[i], x.ranged) >= p.from })
	}
	return s
}

func (s *search) next() (row int, found bool) {
rows:
	for s.place < s.end {
		if s.bound >= 0 {
			if s.place = s.firstReaching(s.place, s.probe.threshold); s.place >= s.end {
				break
			}
		}
		row := s.order[s.place]
		s.place++
		for i, column := range s.keys {
			if s.value(row, column) != s.probe.keys[i] {
				continue rows
			}
		}
		return int(row), true
	}
	return 0, false
}
