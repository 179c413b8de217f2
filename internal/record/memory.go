package record

import (
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// memory is what a process has allocated. HSA tells of every allocation, and HIP or OpenMP which are the program's.
type memory struct {
	held   map[uint64]*allocation // by address
	inUse  map[trace.GPUID]int64
	pinned map[uint64]*history[bool] // by the host's address
}

type allocation struct {
	trace.Allocation
	// HSA knows nothing of it, as with managed memory.
	hipsOwn bool
	// The program has freed it, and the runtime may keep it for later.
	returned bool
}

func newMemory() memory {
	return memory{held: map[uint64]*allocation{}, inUse: map[trace.GPUID]int64{}, pinned: map[uint64]*history[bool]{}}
}

func (p *process) isPinnedByHIP(base, ticks uint64) bool {
	h := p.memory.pinned[base]
	return h != nil && *h.at(ticks)
}

func (p *process) changeMemory(r probe.MemoryRecord) bool {
	m, time := &p.memory, p.hostTime(r.Work.Time)
	switch change, a := r.Head.Value, m.held[r.Address]; change {
	case probe.MemoryAllocated:
		p.allocate(&r, time)
	case probe.MemoryFreed:
		p.release(a, time, time)
	case probe.MemoryShutDown:
		for _, a := range m.held {
			p.release(a, time, 0)
		}
	case probe.MemoryGiven, probe.MemoryGivenPinned, probe.MemoryGivenManaged, probe.MemoryRegistered:
		if r.Place.Pinned != 0 {
			historyOf(m.pinned, r.Place.Base).set(r.Work.Time, p.horizon, true)
		}
		if a == nil && change == probe.MemoryGivenManaged && p.wanted&probe.DomainAllocations != 0 {
			a = p.allocate(&r, time)
			a.hipsOwn = true
		}
		if a != nil && change != probe.MemoryRegistered {
			a.Runtime, a.returned, a.Call = 0, false, p.callOf(&r.Work.Origin)
		}
	case probe.MemoryReturned:
		if h := m.pinned[r.Place.Base]; h != nil {
			h.set(r.Work.Time, p.horizon, false)
		}
		if a != nil && a.hipsOwn {
			p.release(a, time, time)
		} else if a != nil {
			a.returned = true
		}
	default:
		return false
	}
	return true
}

func (p *process) callOf(origin *probe.Origin) string {
	if f := p.functionOf(origin); f != nil {
		return f.name
	}
	return ""
}

func (p *process) allocate(r *probe.MemoryRecord, time int64) *allocation {
	p.release(p.memory.held[r.Address], time, time) // it was freed in some way that we do not see
	a := &allocation{Allocation: trace.Allocation{Start: time, Process: p.id, Thread: p.threadID(r.Work.Origin.Caller >> probe.SerialShift),
		GPU: p.gpuAt(r.Place.GPU), Address: int64(r.Address), Bytes: int64(r.Bytes), Call: p.callOf(&r.Work.Origin)}}
	if p.libraries.stages {
		a.Runtime = 1
	}
	p.memory.held[r.Address] = a
	p.use(a.GPU, a.Bytes, time)
	return a
}

// release takes no end for memory that went with the runtime, without being freed.
func (p *process) release(a *allocation, time, end int64) {
	if a != nil {
		delete(p.memory.held, uint64(a.Address))
		p.addAllocation(a, end)
		p.use(a.GPU, -a.Bytes, time)
	}
}

func (p *process) addAllocation(a *allocation, end int64) {
	row := a.Allocation
	if row.End = end; end == 0 && a.returned {
		row.Runtime = 1
	}
	p.batch.Allocations = append(p.batch.Allocations, row)
}

func (p *process) use(gpu trace.GPUID, bytes, time int64) {
	p.memory.inUse[gpu] += bytes
	p.batch.Samples = append(p.batch.Samples, trace.Sample{Time: time, Process: p.id, GPU: gpu, Metric: trace.AllocatedBytes, Value: p.memory.inUse[gpu]})
}

func (p *process) addHeldMemory() {
	for _, a := range p.memory.held {
		p.addAllocation(a, 0)
		p.flushIfFull()
	}
}

// addMemoryInUse is for a trace that does not have the changes up to now.
func (p *process) addMemoryInUse(time int64) {
	for gpu := range p.memory.inUse {
		p.use(gpu, 0, time)
	}
}
