package record

import (
	"sync/atomic"
	"unsafe"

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
	defer t.release() // even with nothing read, in case the program has overwritten the tail
	for !t.drained() {
		for end := min(t.head, t.tail+stretch); t.tail < end; {
			if t.readCommon(end); t.tail >= end {
				break
			}
			if r, ok := t.next(); !ok || !t.handle(r) {
				t.skip()
				t.p.lose(lossOverwritten, 1)
				t.calls = -1 << 62
				t.finishRanges() // their pops may be gone
			}
		}
		t.release()
		t.p.flushIfFull()
	}
}

func (t *threadRing) thread() trace.ThreadID {
	if t.id == 0 {
		t.id = t.p.threadID(t.serial)
	}
	return t.id
}

// timeOffsets says where records have the time at which they were made.
var timeOffsets = [256]uintptr{
	probe.RecordCall: unsafe.Offsetof(probe.CallRecord{}.Start),
	probe.RecordPush: markerTime, probe.RecordPop: markerTime, probe.RecordMark: markerTime,
	probe.RecordRangeStart: markerTime, probe.RecordRangeStop: markerTime,
	probe.RecordDispatch: workTime, probe.RecordCopy: workTime,
}

const (
	markerTime = unsafe.Offsetof(probe.MarkerRecord{}.Time)
	workTime   = unsafe.Sizeof(probe.Head{}) + unsafe.Offsetof(probe.Work{}.Time)
)

func (t *threadRing) handle(r record) bool {
	p := t.p
	if offset := timeOffsets[r.Kind]; offset != 0 && !p.plausible(*(*uint64)(unsafe.Add(r.at, offset))) {
		return false
	}
	switch r.Kind {
	case probe.RecordCall:
		v := *(*probe.CallRecord)(r.at)
		return p.plausible(v.End) && t.call(uint16(r.Value), r.Value>>16, v.Start, p.hostTime(max(v.Start, v.End)))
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
	t.thread()
	f := &p.hip[function]
	t.addCall(f, p.hostTime(start), end)
	if t.lastCall = start; result != 0 {
		call := &p.batch.Calls[len(p.batch.Calls)-1]
		call.Result, call.Error = int64(result), p.hipError(f, result)
		p.launches -= f.launches
	}
	return true
}

func (t *threadRing) addCall(f *hipFunction, start, end int64) {
	t.calls++
	t.p.launches += f.launches
	call := next(&t.p.batch.Calls)
	call.Start, call.End, call.Thread, call.Correlation = start, end, t.id, t.calls
	call.Name, call.Result, call.Error = f.name, 0, ""
}

// finish writes the call and the ranges that the thread was inside when its process ended.
func (t *threadRing) finish() {
	function, start := atomic.LoadUint32(&t.shared.CallFunction), atomic.LoadUint64(&t.shared.CallStart)
	if function != 0 && start != t.lastCall && t.p.plausible(start) {
		t.call(uint16(function-1), 0, start, 0)
	}
	t.finishRanges()
}
