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

// Narrow makes a Reader decode only the times and the named fields of one type of event, and leave the others zero.
// It must then read no other type.
func Narrow[T any](r *Reader, fields []string) {
	r.decoder.skipped = skipped[T](&Selection{Fields: fields})
}
