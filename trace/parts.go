package trace

// Beginning is the start of the run or, if that is earlier, of its first event. It is 0 if neither is known.
func (r *Reader) Beginning() int64 {
	first := r.Run.Start
	for i := range r.chunks {
		if c := &r.chunks[i]; c.First != 0 && c.First != Always.To && (first == 0 || c.First < first) {
			first = c.First
		}
	}
	return first
}
