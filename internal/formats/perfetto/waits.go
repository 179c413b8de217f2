package perfetto

import (
	"cmp"
	"slices"
	"sort"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/roclens/roclens/trace"
)

// waits finds the work at both ends of each wait for an event. Its memory
// grows with the waits and not with the work. The steps are add, sort, note,
// resolve and the two draws. Syncs must come in the same order both times.
type waits struct {
	streams map[streamKey]*streamEnds
	arrows  []waitArrow
	next    int // the arrow of the next Sync that has a source
}

type streamKey struct {
	process trace.ProcessID
	stream  int64
}

// streamEnds has the arrows that leave a stream at an event's record, and those that reach it at a wait.
type streamEnds struct{ leaving, reaching []arrowEnd }

// An arrowEnd is a time in a stream, and the nearest work on one side of it.
type arrowEnd struct {
	time  int64
	work  workOrder
	arrow int
}

// A workOrder is work's place in its stream, or zero for none. A graph submits many kernels at one time.
type workOrder struct{ submit, shown int64 }

// A waitArrow has the times at which its ends are shown, or 0 for an end that is missing.
type waitArrow struct {
	from, to       int64
	started, ended bool
}

// exists is false for an arrow that would point back in time, as one can to work that was not timed.
func (a *waitArrow) exists() bool { return a.from != 0 && a.from <= a.to }

func orderOf(w *trace.Work) workOrder {
	if w.End == 0 {
		return workOrder{w.Submit, w.Submit}
	}
	return workOrder{w.Submit, w.Start}
}

func (a workOrder) compare(b workOrder) int {
	return cmp.Or(cmp.Compare(a.submit, b.submit), cmp.Compare(a.shown, b.shown))
}

func hasSource(s *trace.Sync) bool {
	return s.Kind != trace.EventRecord && s.Recorded != 0 && s.RecordedStream != trace.NoStream
}

func (ws *waits) stream(key streamKey) *streamEnds {
	if ws.streams == nil {
		ws.streams = map[streamKey]*streamEnds{}
	}
	if ws.streams[key] == nil {
		ws.streams[key] = new(streamEnds)
	}
	return ws.streams[key]
}

func (ws *waits) add(s *trace.Sync, process trace.ProcessID) {
	if !hasSource(s) {
		return
	}
	var arrow waitArrow
	from := ws.stream(streamKey{process, s.RecordedStream})
	from.leaving = append(from.leaving, arrowEnd{time: s.Recorded, arrow: len(ws.arrows)})
	if s.Kind == trace.HostWait {
		arrow.to = s.Time
	} else if s.Stream != trace.NoStream {
		to := ws.stream(streamKey{process, s.Stream})
		to.reaching = append(to.reaching, arrowEnd{time: s.Time, arrow: len(ws.arrows)})
	}
	ws.arrows = append(ws.arrows, arrow)
}

// sort leaves out the ends that reach a stream, which were added in order.
func (ws *waits) sort() {
	for _, s := range ws.streams {
		slices.SortStableFunc(s.leaving, func(a, b arrowEnd) int { return cmp.Compare(a.time, b.time) })
	}
}

// note offers work to the first record after it and the last wait before it.
func (ws *waits) note(w *trace.Work) {
	s := ws.streams[streamKey{w.Process, w.Stream}]
	if s == nil {
		return
	}
	work := orderOf(w)
	if i := sort.Search(len(s.leaving), func(i int) bool { return s.leaving[i].time >= w.Submit }); i < len(s.leaving) {
		if end := &s.leaving[i]; work.compare(end.work) > 0 {
			end.work = work
		}
	}
	if i := sort.Search(len(s.reaching), func(i int) bool { return s.reaching[i].time > w.Submit }); i > 0 {
		if end := &s.reaching[i-1]; end.work == (workOrder{}) || work.compare(end.work) < 0 {
			end.work = work
		}
	}
}

// resolve gives each end that was offered nothing the work of its neighbour. Ends are then in order of their work.
func (ws *waits) resolve() {
	for _, s := range ws.streams {
		var last, first workOrder
		for i := range s.leaving {
			end := &s.leaving[i]
			last = cmp.Or(end.work, last)
			end.work, ws.arrows[end.arrow].from = last, last.shown
		}
		for i := len(s.reaching) - 1; i >= 0; i-- {
			end := &s.reaching[i]
			if first = cmp.Or(end.work, first); first == (workOrder{}) {
				s.reaching = s.reaching[:i]
			}
			end.work, ws.arrows[end.arrow].to = first, first.shown
		}
	}
}

func (ws *waits) drawAtWork(p *packets, w *trace.Work) {
	if s := ws.streams[streamKey{w.Process, w.Stream}]; s != nil {
		ws.drawEnds(p, eventFlow, s.leaving, orderOf(w))
		ws.drawEnds(p, eventFlowEnd, s.reaching, orderOf(w))
	}
}

func (ws *waits) drawEnds(p *packets, field protowire.Number, ends []arrowEnd, work workOrder) {
	i := sort.Search(len(ends), func(i int) bool { return ends[i].work.compare(work) >= 0 })
	for ; i < len(ends) && ends[i].work == work; i++ {
		ws.draw(p, field, ends[i].arrow)
	}
}

func (ws *waits) drawAtSync(p *packets, s *trace.Sync) {
	if !hasSource(s) || ws.next == len(ws.arrows) {
		return
	}
	if s.Kind == trace.HostWait {
		ws.draw(p, eventFlowEnd, ws.next)
	}
	ws.next++
}

// draw writes each end once, even if two pieces of work have the same times.
func (ws *waits) draw(p *packets, field protowire.Number, index int) {
	arrow := &ws.arrows[index]
	drawn := &arrow.started
	if field == eventFlowEnd {
		drawn = &arrow.ended
	}
	if arrow.exists() && !*drawn {
		p.arrow(field, waitArrows+uint64(index))
		*drawn = true
	}
}
