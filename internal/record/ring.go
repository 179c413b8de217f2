package record

import (
	"sync/atomic"
	"unsafe"

	"github.com/roclens/roclens/probe"
)

// A ring is the reading end of one of the probe's rings. The program can write
// anything to it at any time, so no value from it is used before it is checked.
type ring struct {
	block  uint32
	memory []byte
	shared *probe.Ring
	data   unsafe.Pointer

	tail, head uint64
}

func newRing(block uint32, memory []byte) *ring {
	return &ring{block: block, memory: memory[:probe.BlockBytes],
		shared: (*probe.Ring)(unsafe.Pointer(&memory[0])), data: unsafe.Pointer(&memory[probe.PageBytes])}
}

// owner is the block of the process's control ring. It is not known until the ring is set up.
func (r *ring) owner() (block uint32, known bool) {
	owner := atomic.LoadUint32(&r.shared.Owner)
	return owner - 1, owner != 0
}

// look notes how far the writer has come. Its store of the head orders the records before this load.
func (r *ring) look() { r.head = atomic.LoadUint64(&r.shared.Head) }

// A record is the bytes of one record, which are at least as many as its kind's struct has.
type record struct {
	probe.Head
	at unsafe.Pointer
}

var recordBytes = [256]uintptr{
	probe.RecordProcess:       unsafe.Sizeof(probe.ProcessRecord{}),
	probe.RecordThread:        unsafe.Sizeof(probe.ThreadRecord{}),
	probe.RecordGPU:           unsafe.Sizeof(probe.GPURecord{}),
	probe.RecordClock:         unsafe.Sizeof(probe.ClockRecord{}),
	probe.RecordKernel:        unsafe.Sizeof(probe.KernelRecord{}),
	probe.RecordStreamEnd:     unsafe.Sizeof(probe.StreamEndRecord{}),
	probe.RecordUntracedQueue: unsafe.Sizeof(probe.Head{}),
	probe.RecordRingTaken:     unsafe.Sizeof(probe.Head{}),
	probe.RecordCall:          unsafe.Sizeof(probe.CallRecord{}),
	probe.RecordPush:          unsafe.Sizeof(probe.MarkerRecord{}),
	probe.RecordPop:           unsafe.Sizeof(probe.MarkerRecord{}),
	probe.RecordMark:          unsafe.Sizeof(probe.MarkerRecord{}),
	probe.RecordRangeStart:    unsafe.Sizeof(probe.RangeRecord{}),
	probe.RecordRangeStop:     unsafe.Sizeof(probe.RangeRecord{}),
	probe.RecordDispatch:      unsafe.Sizeof(probe.DispatchRecord{}),
	probe.RecordBlit:          unsafe.Sizeof(probe.BlitRecord{}),
	probe.RecordCopy:          unsafe.Sizeof(probe.CopyRecord{}),
	probe.RecordDone:          unsafe.Sizeof(probe.DoneRecord{}),
}

// read gives visit the records up to where look saw the writer, but stops after
// about limit bytes. If the ring makes no sense, or visit rejects a record, it
// drops all that the ring holds and returns false.
func (r *ring) read(limit uint64, visit func(record) bool) (intact bool) {
	tail, head := r.tail, r.head
	intact = head-tail <= probe.RingBytes && tail%8 == 0
	for end := tail + min(head-tail, limit); intact && tail < end; {
		at := unsafe.Add(r.data, tail%probe.RingBytes)
		h := *(*probe.Head)(at)
		size, least := 8*uint64(h.Words), uint64(recordBytes[uint8(h.Kind)])
		intact = least > 0 && least <= size && size <= min(head-tail, probe.MaxRecordBytes) && visit(record{h, at})
		tail += size
	}
	if !intact {
		tail = head
	}
	r.tail = tail
	// This store hands the bytes back, so it comes after the last use of them.
	atomic.StoreUint32(&r.shared.Tail, uint32(tail))
	// A waiting writer is woken once there is room for a good stretch of work.
	if head-tail <= probe.RingBytes/2 && atomic.LoadUint32(&r.shared.WriterWaiting) != 0 {
		atomic.StoreUint32(&r.shared.WriterWaiting, 0)
		futex(&r.shared.Tail, futexWake, 1, nil)
	}
	return intact
}

func (r *ring) drained() bool { return r.tail == r.head }

// text returns the text behind the record's struct. It is still the ring's memory.
func (r record) text() []byte {
	start := recordBytes[uint8(r.Kind)]
	return unsafe.Slice((*byte)(unsafe.Add(r.at, start)), min(uintptr(r.Value), 8*uintptr(r.Words)-start))
}
