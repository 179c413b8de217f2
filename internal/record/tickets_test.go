package record

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTicketMapActsLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ours ticketMap[int]
		model := map[uint64]int{}
		for value, n := range rapid.SliceOf(rapid.Uint64Range(0, 11)).Draw(t, "tickets") {
			ticket := n%3 + n/3*ticketPlaces // so that places are contested
			want, present := model[ticket]
			if got, found := ours.take(ticket); got != want || found != present {
				t.Fatalf("ticket %d: got %d and %v, want %d and %v", ticket, got, found, want, present)
			}
			if delete(model, ticket); !present {
				model[ticket] = value
				ours.put(ticket, value)
			}
		}
		if got, want := slices.Sorted(ours.values()), slices.Sorted(maps.Values(model)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
