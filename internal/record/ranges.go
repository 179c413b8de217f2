package record

import (
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// maxOpenRanges bounds the memory for a program that opens ranges and never
// closes them. It holds for each thread's nesting, and for a process's overlapping ranges.
const maxOpenRanges = 1 << 18

type openRange struct {
	start  int64
	thread trace.ThreadID
	name   string
}

func (t *threadRing) open(r record) openRange {
	return openRange{t.p.hostTime((*probe.MarkerRecord)(r.at).Time), t.thread(), t.p.texts.intern(r.text())}
}

func (o *output) addRange(r openRange, end int64, kind trace.RangeKind) {
	added := next(&o.batch.Ranges)
	added.Start, added.End, added.Thread, added.Name, added.Kind = r.start, end, r.thread, r.name, kind
}

func (t *threadRing) push(r record) {
	if len(t.nested) < maxOpenRanges {
		t.nested = append(t.nested, t.open(r))
		return
	}
	t.tooDeep++
	t.p.giveUpOn(t.open(r), trace.Nested)
}

// pop ignores a pop with nothing pushed, as ROCTx does.
func (t *threadRing) pop(r record) {
	if t.tooDeep > 0 {
		t.tooDeep--
	} else if last := len(t.nested) - 1; last >= 0 {
		t.p.addRange(t.nested[last], t.p.hostTime((*probe.MarkerRecord)(r.at).Time), trace.Nested)
		t.nested = t.nested[:last]
	}
}

func (o *output) giveUpOn(r openRange, kind trace.RangeKind) {
	o.addRange(r, 0, kind)
	o.lose(lossOpenRanges, 1)
}

func (t *threadRing) finishRanges() {
	for _, r := range t.nested {
		t.p.addRange(r, 0, trace.Nested)
	}
	t.nested, t.tooDeep = nil, 0
}

// overlaps pairs starts and stops, which may be on different threads' rings.
type overlaps struct {
	open       map[uint64]openRange
	earlyStops early[int64]
}

func (p *process) startOverlap(id uint64, r openRange) {
	if end, stopped := p.overlaps.earlyStops.take(id); stopped {
		p.addRange(r, end, trace.Overlap)
	} else if _, taken := p.overlaps.open[id]; taken || len(p.overlaps.open) == maxOpenRanges {
		p.giveUpOn(r, trace.Overlap)
	} else {
		p.overlaps.open[id] = r
	}
}

func (p *process) stopOverlap(id uint64, end int64) {
	if r, started := p.overlaps.open[id]; started {
		delete(p.overlaps.open, id)
		p.addRange(r, end, trace.Overlap)
	} else {
		p.overlaps.earlyStops.put(id, end)
	}
}

func (p *process) finishOverlaps() {
	for _, r := range p.overlaps.open {
		p.addRange(r, 0, trace.Overlap)
	}
}
