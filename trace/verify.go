package trace

// Verify tests the checksum of every chunk of events, without decoding it, so that Losses has the damage.
func (r *Reader) Verify() {
	for i := 0; i < len(r.chunks) && !r.stopped(); i++ {
		r.verified(&r.chunks[i])
	}
}
