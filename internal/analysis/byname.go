package analysis

import "github.com/roclens/roclens/internal/names"

// OtherNames is the name under which a live Summary counts all names past its limit.
const OtherNames = "(other names)"

// rowBytes is about what a row of statistics takes, without its name.
const rowBytes = 320

// byName has a row for each name.
type byName[T any] struct {
	index  names.Index
	rows   []*T
	create func(name string) *T
	// The rows may take this many more bytes. After that, new names count as OtherNames.
	room int
}

func (b *byName[T]) of(name string) *T {
	if b.room < 0 && !b.index.Has(name) {
		name = OtherNames
	}
	number := b.index.Number(name)
	if number == len(b.rows) {
		b.rows, b.room = append(b.rows, b.create(name)), b.room-len(name)-rowBytes
	}
	return b.rows[number]
}

// A memo remembers what was worked out from texts, and starts afresh when they take too much memory.
type memo[T any] struct {
	index  names.Index
	values []T
	bytes  int
}

const memoBytes = 4 << 20

func (m *memo[T]) of(key string, compute func(string) T) T {
	if m.bytes > memoBytes {
		*m = memo[T]{}
	}
	number := m.index.Number(key)
	if number == len(m.values) {
		const overhead = 100
		m.values, m.bytes = append(m.values, compute(key)), m.bytes+len(key)+overhead
	}
	return m.values[number]
}
