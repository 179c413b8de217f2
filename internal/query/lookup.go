package query

import (
	"slices"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// A lookUp indexes the rows that meet a plan's fixed conditions, by its varying ones.
//
// A large table that is looked up by correlation or by time has an index for each chunk, made when it is first
// needed. A join then costs what its rows cost, however large the trace is.
type lookUp struct {
	shape
	table   *table
	varying []bool
	fixed   []condition
	layout  *layout
	reading *reading

	whole *index

	zones       *index
	correlation int // the column that the zones bound, or -1 if they bound time
	chunks      map[int64]*index
	dropped     map[int64]bool
	// These count rows: in chunks, the most to keep there, and those read again since that was raised.
	held, mostHeld, reread int
}

// The columns of zones. A row's ID is its chunk.
const zoneTID, zoneFrom, zoneTo = 0, 1, 2

func newLookUp(p *plan) *lookUp {
	t := p.table
	l := &lookUp{table: t, varying: slices.Clone(p.varying), correlation: -1, mostHeld: t.query.heldRows}
	var terms []term
	timed := false
	for i, term := range p.terms {
		if !p.varying[i] {
			l.fixed = append(l.fixed, p.first[i])
			continue
		}
		terms = append(terms, term)
		name := t.columns[term.column].Name
		if timed = timed || t.raw != nil && term.op != is && (name == t.raw.Start || name == t.raw.End); name == "correlation" && term.op == equal {
			l.correlation = term.column
		}
	}
	if l.shape = shapeOf(terms); t.raw == nil {
		l.layout, l.whole = t.whole().layout, newIndex(t.whole(), &l.shape)
		return l
	}
	l.layout, l.reading = newLayout(t.columns, t.used), t.newReading()
	l.reading.narrow(l.fixed)
	if t.size > t.query.wholeRows && (timed || l.correlation >= 0) {
		l.findZones(slices.Contains(terms, term{t.column("tid"), equal}))
	} else {
		l.whole = l.read(0)
	}
	return l
}

// read indexes a chunk, or all of them.
func (l *lookUp) read(chunk int64) *index {
	b := l.layout.newBlock()
	l.reading.Chunk = chunk
	for row := range l.reading.events.Rows {
		if allHold(l.fixed, row) {
			b.add(row, l.reading.Place)
		}
	}
	return newIndex(b, &l.shape)
}

func (l *lookUp) findZones(byThread bool) {
	s, zonesOf := &shape{ranged: zoneFrom, bound: zoneTo}, l.table.raw.TimeZones
	if l.correlation >= 0 {
		if zonesOf = l.table.raw.CorrelationZones; byThread {
			s.keys = []int{zoneTID}
		}
	}
	number := analysis.Column{Unit: analysis.Label}
	b := newLayout([]analysis.Column{number, number, number}, 0b111).newBlock()
	for _, in := range l.reading.inputs {
		for _, z := range zonesOf(in.Reader) {
			b.add([]analysis.Cell{{Number: in.Thread(z.Thread).TID}, {Number: z.From}, {Number: z.To}}, z.Chunk)
		}
	}
	l.zones, l.chunks, l.dropped = newIndex(b, s), map[int64]*index{}, map[int64]bool{}
}

// chunksFor returns the chunks that may have rows which meet the conditions.
func (l *lookUp) chunksFor(conditions []condition, chunks []int64) []int64 {
	t := l.table
	w := boundsOf(conditions, l.correlation)
	if l.correlation < 0 {
		starts, ends := boundsOf(conditions, t.column(t.raw.Start)), boundsOf(conditions, t.column(t.raw.End))
		w = trace.Window{From: max(starts.From, ends.From), To: min(starts.To, ends.To)}
	}
	p := probe{from: trace.Always.From, to: w.To, threshold: w.From}
	if len(l.zones.keys) > 0 {
		p.keys = []int64{boundsOf(conditions, t.column("tid")).From}
	}
	zones := l.zones.search(&p)
	for zone, found := zones.next(); found; zone, found = zones.next() {
		chunks = append(chunks, l.zones.ids[zone])
	}
	slices.Sort(chunks)
	return slices.Compact(chunks)
}

// chunk keeps memory bounded while look-ups move through the trace. If they keep coming back
// to chunks that were dropped it allows more, so that rereading never outgrows the first reading.
func (l *lookUp) chunk(number int64) *index {
	if x := l.chunks[number]; x != nil {
		return x
	}
	if l.held > l.mostHeld && l.reread > l.held/2 {
		l.mostHeld, l.reread = 2*l.held, 0
	} else if l.held > l.mostHeld {
		for held := range l.chunks {
			l.dropped[held] = true
		}
		clear(l.chunks)
		l.held, l.reread = 0, 0
	}
	x := l.read(number)
	if l.chunks[number], l.held = x, l.held+x.len(); l.dropped[number] {
		l.reread += x.len()
	}
	return x
}

// aim sets a probe to the conditions.
func (l *lookUp) aim(p *probe, conditions []condition) {
	p.keys = p.keys[:0]
	for i := range conditions {
		switch c := &conditions[i]; {
		case !l.varying[i] || !c.isKey():
		case c.kind == onNumber:
			p.keys = append(p.keys, c.bounds.From)
		case c.kind == onText:
			p.keys = append(p.keys, int64(l.layout.texts.Number(c.text)))
		default:
			p.keys = append(p.keys, 0)
		}
	}
	ranged, bound := boundsOf(conditions, l.ranged), boundsOf(conditions, l.bound)
	if p.from, p.to, p.threshold = ranged.From, ranged.To, bound.From; l.boundFromAbove {
		p.threshold = l.rank(bound.To)
	}
}
