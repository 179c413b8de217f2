package record

import (
	"sync/atomic"

	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A threadRing is a ring and the state of the thread that now writes to it.
type threadRing struct {
	*ring
	p      *process
	serial uint64
	id     trace.ThreadID
	// How many calls the thread has finished. After damage it is negative, and so matches no work.
	calls    int64
	lastCall uint64 // its start
	nested   []openRange
	tooDeep  int // pushes past maxOpenRanges that are not popped yet
	blit     blit
}

func (t *threadRing) drain() {
	const stretch = probe.RingBytes / 16
	for !t.drained() {
		if !t.read(stretch, t.handle) {
			t.p.lose(lossOverwritten, 1)
			t.calls = -1 << 62
		}
		t.p.flushIfFull()
	}
}

func (t *threadRing) thread() trace.ThreadID {
	if t.id == 0 {
		t.id = t.p.threadID(t.serial)
	}
	return t.id
}

func (t *threadRing) handle(r record) bool {
	p := t.p
	switch r.Kind {
	case probe.RecordCall:
		v := (*probe.CallRecord)(r.at)
		return t.call(uint16(r.Value), r.Value>>16, v.Start, p.hostTime(v.End))
	case probe.RecordPush:
		t.push(r)
	case probe.RecordPop:
		t.pop(r)
	case probe.RecordMark:
		mark := t.open(r)
		p.addRange(mark, mark.start, trace.Mark)
	case probe.RecordRangeStart:
		p.startOverlap((*probe.RangeRecord)(r.at).ID, t.open(r))
	case probe.RecordRangeStop:
		v := (*probe.RangeRecord)(r.at)
		p.stopOverlap(v.ID, p.hostTime(v.Time))
	case probe.RecordBlit:
		t.blit = blit{*(*probe.BlitRecord)(r.at), true}
	case probe.RecordDispatch:
		p.dispatch((*probe.DispatchRecord)(r.at), &t.blit)
		t.blit.pending = false
	case probe.RecordCopy:
		p.copy((*probe.CopyRecord)(r.at))
	case probe.RecordDone:
		p.done(*(*probe.DoneRecord)(r.at))
	case probe.RecordRingTaken:
		t.finishRanges()
		t.serial, t.id, t.calls = uint64(r.Value), 0, 0
	default:
		return false
	}
	return true
}

func (t *threadRing) call(function uint16, result uint32, start uint64, end int64) bool {
	p := t.p
	if int(function) >= len(p.hip) {
		return false
	}
	f := &p.hip[function]
	t.calls++
	t.lastCall = start
	call := next(&p.batch.Calls)
	call.Start, call.End, call.Thread, call.Correlation = p.hostTime(start), end, t.thread(), t.calls
	call.Name, call.Result, call.Error = f.name, int64(result), ""
	if result != 0 {
		call.Error = p.hipError(f, result)
	} else if f.launches {
		p.launches++
	}
	return true
}

// finish writes the call and the ranges that the thread was inside when its process ended.
func (t *threadRing) finish() {
	function, start := atomic.LoadUint32(&t.shared.CallFunction), atomic.LoadUint64(&t.shared.CallStart)
	if function != 0 && start != t.lastCall {
		t.call(uint16(function-1), 0, start, 0)
	}
	t.finishRanges()
}
