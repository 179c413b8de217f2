package formats

import "iter"

// Each passes on a writer's events, and reads no further chunk once it has failed.
func Each[T any](failure *error, chunks iter.Seq[[]T], use func(*T)) {
	for events := range chunks {
		if *failure != nil {
			return
		}
		for i := range events {
			use(&events[i])
		}
	}
}
