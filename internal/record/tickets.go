package record

import (
	"iter"

	"github.com/roclens/roclens/probe"
)

// A ticketMap is a map for tickets, which each queue gives out in order. Unless
// the backlog is long, each has a place of its own in an array and needs no hash.
type ticketMap[T any] struct {
	places   []ticketed[T]
	overflow map[uint64]T
}

type ticketed[T any] struct {
	ticket uint64
	value  T
	used   bool
}

const ticketPlaces = 1 << 12

func (m *ticketMap[T]) place(ticket uint64) *ticketed[T] {
	if m.places == nil { // most processes never use a GPU
		m.places, m.overflow = make([]ticketed[T], ticketPlaces), map[uint64]T{}
	}
	const apart = ticketPlaces*5/8 + 1
	return &m.places[(ticket+ticket>>probe.SerialShift*apart)%ticketPlaces]
}

func (m *ticketMap[T]) put(ticket uint64, value T) {
	if p := m.place(ticket); p.used {
		m.overflow[ticket] = value
	} else {
		p.ticket, p.value, p.used = ticket, value, true
	}
}

func (m *ticketMap[T]) take(ticket uint64) (value T, found bool) {
	if p := m.place(ticket); p.used && p.ticket == ticket {
		p.used = false
		return p.value, true
	}
	value, found = m.overflow[ticket]
	delete(m.overflow, ticket)
	return value, found
}

func (m *ticketMap[T]) values() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range m.places {
			if m.places[i].used && !yield(m.places[i].value) {
				return
			}
		}
		for _, value := range m.overflow {
			if !yield(value) {
				return
			}
		}
	}
}
