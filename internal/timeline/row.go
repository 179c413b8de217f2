package timeline

import (
	"encoding/binary"
	"slices"
)

const (
	leafEvents = 128
	fanOut     = 8
)

// An event has what is needed to draw it, find it and link it. The rest stays in the trace.
type event struct {
	start, end  int64
	correlation int64
	thread      uint32 // that launched it, for work
	name        uint32 // in its section
	flags       Flags
}

// A run sums up consecutive events of a row.
type run struct {
	start, end       int64
	covered, longest int64
	count            int64
	name             uint32 // of the longest
	flags            Flags
}

func (e *event) run() run {
	return run{e.start, e.end, e.end - e.start, e.end - e.start, 1, e.name, e.flags}
}

func (r *run) extend(next *run) {
	r.covered += max(0, min(next.covered, next.end-r.end))
	if next.longest > r.longest {
		r.longest, r.name = next.longest, next.name
	}
	r.end, r.count, r.flags = max(r.end, next.end), r.count+next.count, r.flags|next.flags
}

// A node is a run with what lets a question pass over it.
type node struct {
	run
	widestGap                       int64
	lowCorrelation, highCorrelation int64
	names                           uint64 // the nameBit of each
}

func nameBit(name uint32) uint64 { return 1 << (name % 64) }

func (n *node) extend(next *node) {
	n.widestGap = max(n.widestGap, next.widestGap, next.start-n.end)
	n.lowCorrelation, n.highCorrelation = min(n.lowCorrelation, next.lowCorrelation), max(n.highCorrelation, next.highCorrelation)
	n.names |= next.names
	n.run.extend(&next.run)
}

// A row has events in order of start, packed into a few bytes each, under a tree of nodes.
// They overlap only in the last row that a track may have.
type row struct {
	levels [][]node // the leaves first, and last the root alone
	pages  []page
}

// A page has the events of fanOut leaves, which are read together.
type page struct {
	extent
	offsets [fanOut]uint16
}

// An event is packed as a header, the time since the last start, its duration, and what the header says has changed.
// The header has its name, these bits and its flags.
const (
	storedFlags = Unfinished | Failed
	newStride   = 1 << 2 // between correlations
	newThread   = 1 << 3
	headerBits  = 4
)

type rowBuilder struct {
	leaves []node
	pages  []page
	open   page
	packed []byte

	leaf   node
	last   event
	stride int64
}

func (b *rowBuilder) add(e *event, out *slabWriter) {
	leaf := &b.leaf
	if leaf.count == 0 {
		*leaf = node{run: run{start: e.start, end: e.start, longest: -1}, lowCorrelation: e.correlation, highCorrelation: e.correlation}
		b.open.offsets[len(b.leaves)%fanOut] = uint16(len(b.packed))
		b.last, b.stride = event{start: e.start}, 0
	}
	leaf.widestGap = max(leaf.widestGap, e.start-leaf.end)
	leaf.lowCorrelation, leaf.highCorrelation = min(leaf.lowCorrelation, e.correlation), max(leaf.highCorrelation, e.correlation)
	leaf.names |= nameBit(e.name)
	leaf.run.extend(&run{e.start, e.end, e.end - e.start, e.end - e.start, 1, e.name, e.flags})
	b.pack(e)
	if b.leaf.count == leafEvents {
		if b.closeLeaf(); len(b.leaves)%fanOut == 0 {
			b.closePage(out)
		}
	}
}

func (b *rowBuilder) pack(e *event) {
	header, stride := uint64(e.name)<<headerBits|uint64(e.flags&storedFlags), e.correlation-b.last.correlation
	if stride != b.stride {
		header |= newStride
	}
	if e.thread != b.last.thread {
		header |= newThread
	}
	out := binary.AppendUvarint(b.packed, header)
	out = binary.AppendUvarint(out, uint64(e.start-b.last.start))
	out = binary.AppendUvarint(out, uint64(e.end-e.start))
	if header&newStride != 0 {
		out = binary.AppendVarint(out, stride)
	}
	if header&newThread != 0 {
		out = binary.AppendUvarint(out, uint64(e.thread))
	}
	b.packed, b.stride = out, stride
	b.last.start, b.last.correlation, b.last.thread = e.start, e.correlation, e.thread
}

// unpack fills events from a leaf's bytes.
func unpack(events []event, data []byte, start int64) {
	at := 0
	next := func() (value uint64) {
		for shift := 0; ; shift += 7 {
			b := data[at]
			at++
			if value |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
				return value
			}
		}
	}
	var correlation, stride int64
	var thread uint32
	for i := range events {
		header := next()
		start += int64(next())
		end := start + int64(next())
		if header&newStride != 0 {
			zigzag := next()
			stride = int64(zigzag>>1) ^ -int64(zigzag&1)
		}
		if header&newThread != 0 {
			thread = uint32(next())
		}
		correlation += stride
		e := &events[i]
		e.start, e.end, e.correlation, e.thread = start, end, correlation, thread
		e.name, e.flags = uint32(header>>headerBits), Flags(header)&storedFlags
	}
}

func (b *rowBuilder) closeLeaf() {
	b.leaves, b.leaf.count = append(b.leaves, b.leaf), 0
}

func (b *rowBuilder) closePage(out *slabWriter) {
	b.open.extent = out.write(b.packed)
	b.pages, b.packed = append(b.pages, b.open), b.packed[:0]
}

// finish returns a row that has only its leaves.
func (b *rowBuilder) finish(out *slabWriter) *row {
	if b.leaf.count > 0 {
		b.closeLeaf()
	}
	if len(b.packed) > 0 {
		b.closePage(out)
	}
	return &row{[][]node{b.leaves}, b.pages}
}

// raise builds the tree over the leaves.
func (r *row) raise() {
	for below := r.levels[0]; len(below) > 1; below = r.levels[len(r.levels)-1] {
		level := make([]node, 0, len(below)/fanOut+1)
		for children := range slices.Chunk(below, fanOut) {
			parent := children[0]
			for i := 1; i < len(children); i++ {
				parent.extend(&children[i])
			}
			level = append(level, parent)
		}
		r.levels = append(r.levels, level)
	}
}
