package record

// early holds ends that were read before their beginnings, from another ring.
// A beginning is written before its end, so it is read by the next round at the
// latest. An end that is still here after that was a repeat, or never began.
type early[T any] struct {
	thisRound, lastRound map[uint64]T
}

func (e *early[T]) put(key uint64, end T) {
	if e.thisRound == nil {
		e.thisRound = map[uint64]T{}
	}
	e.thisRound[key] = end
}

func (e *early[T]) take(key uint64) (end T, found bool) {
	if len(e.thisRound)+len(e.lastRound) == 0 {
		return end, false
	}
	if end, found = e.thisRound[key]; !found {
		end, found = e.lastRound[key]
	}
	if found {
		delete(e.thisRound, key)
		delete(e.lastRound, key)
	}
	return end, found
}

// age ends a round.
func (e *early[T]) age() {
	clear(e.lastRound)
	e.thisRound, e.lastRound = e.lastRound, e.thisRound
}
