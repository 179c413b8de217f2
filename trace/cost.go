package trace

func (c *chunk) touches(w Window) bool { return c.First <= w.To && c.Last >= w.From }

// EventsToRead is how many events must be decoded to get those of a window. It reads nothing itself.
func (r *Reader) EventsToRead(w Window) (count int64) {
	for i := range r.chunks {
		if c := &r.chunks[i]; c.touches(w) {
			count += int64(c.Rows)
		}
	}
	return count
}

// EventsAbout estimates how many events a window has, as if they were spread evenly over each chunk's time.
func (r *Reader) EventsAbout(w Window) int64 {
	var count float64
	for i := range r.chunks {
		if c := &r.chunks[i]; c.touches(w) {
			count += float64(c.Rows) * (float64(min(c.Last, w.To)) - float64(max(c.First, w.From)) + 1) / (float64(c.Last) - float64(c.First) + 1)
		}
	}
	return int64(count)
}

// WorkSpan is roughly the time from the first GPU work to the last, within the Window. It reads nothing.
func (r *Reader) WorkSpan() Window {
	span := Window{Always.To, Always.From}
	for i := range r.chunks {
		if c := &r.chunks[i]; (c.Kind == dispatchSchema.kind || c.Kind == copySchema.kind) && c.First > 0 {
			span = Window{min(span.From, c.First), max(span.To, c.First)}
			if c.Last != Always.To {
				span.To = max(span.To, c.Last)
			}
		}
	}
	if span = r.narrowed(span); span.From > span.To {
		return Window{}
	}
	return span
}

// Excerpt is a Reader that knows only the chunks that touch a window, so that nothing done with it can read more.
func (r *Reader) Excerpt(w Window) *Reader {
	excerpt := *r
	excerpt.Window, excerpt.chunks = r.narrowed(w), nil
	for i := range r.chunks {
		if c := &r.chunks[i]; c.touches(w) {
			excerpt.chunks = append(excerpt.chunks, *c)
		}
	}
	return &excerpt
}
