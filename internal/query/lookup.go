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

	zones             *index
	zoning            trace.Zoning
	zoneProbe         probe
	byTrace, byThread bool // whether these are keys
	searched          int  // chunks beyond the one or two that a look-up is likely to need
	correlation       int  // the column that the zones bound, or -1 if they bound time
	chunks            map[int64]*index
	dropped           map[int64]bool
	// These count rows: in chunks, the most to keep there, and those read again since that was raised.
	held, mostHeld, reread int
}

// The columns of zones. A row's ID is its chunk.
const zoneTrace, zoneTID, zoneFrom, zoneTo = 0, 1, 2, 3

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
		if timed = timed || term.op != is && (term.column == t.start || term.column == t.end); term.column == t.correlation && term.op == equal {
			l.correlation = term.column
		}
	}
	if l.shape = shapeOf(terms); t.raw == nil {
		l.layout, l.whole = t.whole().layout, newIndex(t.whole(), &l.shape)
		return l
	}
	l.layout, l.reading = newLayout(t.columns, t.used), t.newReading()
	l.reading.narrow(l.fixed)
	l.byTrace, l.byThread = slices.Contains(terms, term{t.path, equal}), slices.Contains(terms, term{t.tid, equal})
	l.chunks, l.dropped = map[int64]*index{}, map[int64]bool{}
	switch {
	case t.size <= t.query.wholeRows || !timed && l.correlation < 0:
		l.whole = l.read(0)
	case l.correlation >= 0:
		l.findZones(trace.ByThreadAndCorrelation)
	default:
		l.findZones(trace.ByTime)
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

func (l *lookUp) findZones(by trace.Zoning) {
	s := &shape{ranged: zoneFrom, bound: zoneTo}
	if l.byTrace {
		s.keys = append(s.keys, zoneTrace)
	}
	if l.byThread && by != trace.ByTime {
		s.keys = append(s.keys, zoneTID)
	}
	number := analysis.Column{Unit: analysis.Label}
	b := newLayout([]analysis.Column{{Unit: analysis.Text}, number, number, number}, 0b1111).newBlock()
	l.reading.Chunk = 0
	for _, in := range l.reading.inputs {
		for _, z := range l.table.raw.Zones(in.Reader, by) {
			b.add([]analysis.Cell{{Text: in.Path}, {Number: in.Thread(z.Thread).TID}, {Number: z.From}, {Number: z.To}}, z.Chunk)
		}
	}
	l.zoning, l.zones = by, newIndex(b, s)
}

// chunksFor returns the chunks that may have rows which meet the conditions.
func (l *lookUp) chunksFor(conditions []condition, chunks []int64) []int64 {
	t := l.table
	// Many threads' chunks overlap in time. Finding out whose is which pays once the searches have cost as much.
	const rowsPerSearch = 20
	if l.zoning == trace.ByTime && l.byThread && l.searched*rowsPerSearch > t.size {
		l.findZones(trace.ByThreadAndTime)
	}
	w := boundsOf(conditions, l.correlation)
	if l.correlation < 0 {
		starts, ends := boundsOf(conditions, t.start), boundsOf(conditions, t.end)
		w = trace.Window{From: max(starts.From, ends.From), To: min(starts.To, ends.To)}
	}
	p := &l.zoneProbe
	*p = probe{keys: p.keys[:0], from: trace.Always.From, to: w.To, threshold: w.From}
	for _, key := range l.zones.keys {
		column := [...]int{zoneTrace: t.path, zoneTID: t.tid}[key]
		i := slices.IndexFunc(conditions, func(c condition) bool { return c.term == term{column, equal} && c.kind != leftToSQLite })
		p.keys = append(p.keys, l.zones.key(&conditions[i]))
	}
	zones := l.zones.search(p)
	for zone, found := zones.next(); found; zone, found = zones.next() {
		chunks = append(chunks, l.zones.ids[zone])
	}
	slices.Sort(chunks)
	l.searched += max(len(chunks)-2, 0)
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
		if c := &conditions[i]; l.varying[i] && c.isKey() {
			p.keys = append(p.keys, l.layout.key(c))
		}
	}
	ranged, bound := boundsOf(conditions, l.ranged), boundsOf(conditions, l.bound)
	if p.from, p.to, p.threshold = ranged.From, ranged.To, bound.From; l.boundFromAbove {
		p.threshold = l.rank(bound.To)
	}
}
