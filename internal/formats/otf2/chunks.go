package otf2

import "io"

const (
	// Readers hold a chunk for each location, so this is the least that the format allows.
	eventChunkBytes = 256 << 10
	// A name must fit in one chunk.
	definitionChunkBytes = 4 << 20

	headerBytes = 18
	endBytes    = 2
)

// chunks is a file of records, none of which may span two chunks. It does not hold the file open.
type chunks struct {
	size    int
	pending fields // the part of the current chunk that is not in the file yet
	start   int64  // of the current chunk
	stored  int    // bytes of it after the header that are in the file
	// Events in all, and before the current chunk.
	events, before uint64
}

func (c *chunks) fits(bytes int) bool {
	return headerBytes+c.stored+len(c.pending)+bytes+endBytes <= c.size
}

// store writes what is pending, and the header as it now stands.
func (c *chunks) store(w io.WriterAt) error {
	if _, err := w.WriteAt(fields{chunkHeader, littleEndian}.wide(c.before+1).wide(c.events), c.start); err != nil {
		return err
	}
	_, err := w.WriteAt(c.pending, c.start+headerBytes+int64(c.stored))
	c.stored, c.pending = c.stored+len(c.pending), c.pending[:0]
	return err
}

// next starts another chunk. The gap before it reads as zeros, which end a chunk.
func (c *chunks) next(w io.WriterAt) error {
	err := c.store(w)
	c.start, c.stored, c.before = c.start+int64(c.size), 0, c.events
	return err
}

func (c *chunks) finish(w io.WriterAt) error {
	c.pending = c.pending.small(endOfFile, endOfBuffer)
	return c.store(w)
}
