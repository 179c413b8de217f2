package query

import (
	"iter"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

// A cursor is SQLite's place in a table. Its rows come from a search of indexes, or else block by block.
type cursor struct {
	table      *table
	conditions []condition
	block      *block // nil at the end
	row        int

	lookUp *lookUp
	probe  probe
	search search
	chunks []int64 // left to search

	nextBlock func() (*block, bool)
	stop      func()
}

func (t *table) Open() (sqlite3.VTabCursor, error) { return &cursor{table: t}, nil }

func (c *cursor) Close() error {
	if c.stop != nil {
		c.stop()
	}
	c.block, c.lookUp, c.search, c.chunks, c.stop = nil, nil, search{}, c.chunks[:0], nil
	return nil
}

func (c *cursor) Filter(number int, _ string, values ...sqlite3.Value) error {
	_ = c.Close() // it cannot fail
	p := c.table.plans[number]
	c.conditions = p.conditions(c.conditions[:0], values)
	if slices.ContainsFunc(c.conditions, func(c condition) bool { return c.kind == never }) {
		return nil
	}
	if c.lookUp = p.index(c.conditions); c.lookUp == nil {
		c.nextBlock, c.stop = iter.Pull(p.blocks(c.conditions))
	} else if c.lookUp.aim(&c.probe, c.conditions); c.lookUp.whole != nil {
		c.search = c.lookUp.whole.search(&c.probe)
	} else {
		c.chunks = c.lookUp.chunksFor(c.conditions, c.chunks)
	}
	return c.Next()
}

func (c *cursor) Next() error {
	if c.lookUp == nil {
		for c.row++; c.block == nil || c.row >= c.block.len(); c.row = 0 {
			if c.block, _ = c.nextBlock(); c.block == nil {
				break
			}
		}
		return nil
	}
	for {
		if row, found := c.search.next(); found {
			c.block, c.row = c.search.block, row
			return nil
		} else if len(c.chunks) == 0 {
			c.block = nil
			return nil
		}
		c.search, c.chunks = c.lookUp.chunk(c.chunks[0]).search(&c.probe), c.chunks[1:]
	}
}

func (c *cursor) EOF() bool             { return c.block == nil }
func (c *cursor) RowID() (int64, error) { return c.block.ids[c.row], nil }

func (c *cursor) Column(ctx sqlite3.Context, column int) error {
	c.block.result(ctx, c.row, column)
	return nil
}

// blocks reads a table straight through. Each block is valid until the next.
func (p *plan) blocks(conditions []condition) iter.Seq[*block] {
	return func(yield func(*block) bool) {
		t := p.table
		if t.raw == nil {
			yield(t.whole())
			return
		}
		r := p.idle
		if p.idle = nil; r == nil {
			r = t.newReading()
		}
		defer func() { p.idle = r }()
		r.narrow(conditions)
		const blockRows = 1024
		b := newLayout(t.columns, t.used).newBlock()
		for row := range r.events.Rows {
			if !allHold(conditions, row) {
				continue
			}
			if b.add(row, r.Place); b.len() == blockRows {
				if !yield(b) {
					return
				}
				b.reset()
			}
		}
		yield(b)
	}
}
