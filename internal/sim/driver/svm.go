package driver

import (
	"slices"
	"sort"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/internal/sim/seccomp"
)

// The attributes of shared virtual memory.
const (
	attributePreferred = iota
	attributePrefetch
	attributeAccess
	attributeAccessInPlace
	attributeNoAccess
	attributeSetFlags
	attributeClearFlags
	attributeGranularity
)

// A place is a GPU's id, or one of these.
const (
	onHost  = 0
	nowhere = ^uint32(0)
)

const pageSize = 4096

type attribute struct{ Type, Value uint32 }

// A sharedRange is pages of the program's own memory that have the same attributes.
type sharedRange struct {
	start, end                  uint64
	preferred, prefetch, actual uint32
	flags, granularity          uint32
	access                      [MaxGPUs]uint32 // one of the three attributes
	mapping                     *device.Buffer  // nil until a GPU has access
}

func newRange(start, end uint64) *sharedRange {
	const hostAccess, coherent, hugePage = 1, 2, 9
	s := &sharedRange{start: start, end: end, preferred: nowhere, prefetch: nowhere, flags: hostAccess | coherent, granularity: hugePage}
	for gpu := range s.access {
		s.access[gpu] = attributeNoAccess
	}
	return s
}

type sharedMemory struct {
	// turn is held through each operation, and taken before the process's lock,
	// which a migration lets go of while it takes its time.
	turn    sync.Mutex
	ranges  []*sharedRange // sorted
	evicted bool
}

// inTurn runs an operation on shared memory without holding up the caller.
func (p *process) inTurn(operation func()) {
	go func() {
		p.shared.turn.Lock()
		defer p.shared.turn.Unlock()
		p.mu.Lock()
		defer p.mu.Unlock()
		operation()
	}()
}

func (p *process) svm(r *request) unix.Errno {
	const set, get, headerSize, attributeSize = 0, 1, 24, 8
	a := argument[struct {
		Start, Size      uint64
		Operation, Count uint32
	}](r)
	if a.Start == 0 || a.Size == 0 || (a.Start|a.Size)%pageSize != 0 || headerSize+attributeSize*int(a.Count) > len(r.arg) {
		return unix.EINVAL
	}
	attributes := make([]*attribute, a.Count)
	for i := range attributes {
		if attributes[i] = device.View[attribute](r.arg[headerSize+attributeSize*i:]); !p.valid(*attributes[i], a.Operation == get) {
			return unix.EINVAL
		}
	}
	if !p.hasMemory(a.Start, a.Start+a.Size) {
		return unix.EFAULT
	}
	switch a.Operation {
	case set:
		p.setAttributes(a.Start, a.Start+a.Size, attributes)
	case get:
		p.getAttributes(a.Start, a.Start+a.Size, attributes)
	default:
		return unix.EINVAL
	}
	return 0
}

func (p *process) valid(a attribute, asking bool) bool {
	_, isGPU := p.gpuOf(a.Value)
	switch a.Type {
	case attributePreferred:
		return asking || isGPU || a.Value == onHost || a.Value == nowhere
	case attributePrefetch:
		return asking || isGPU || a.Value == onHost
	case attributeAccess:
		return isGPU
	case attributeAccessInPlace, attributeNoAccess:
		return isGPU && !asking
	}
	return a.Type <= attributeGranularity
}

// hasMemory reports whether the program has memory at both ends of a range.
func (p *process) hasMemory(start, end uint64) bool {
	_, first := p.addressSpace.ReadAt(make([]byte, 1), int64(start))
	_, last := p.addressSpace.ReadAt(make([]byte, 1), int64(end-1))
	return start < end && first == nil && last == nil
}

// overlapping returns the indexes of the ranges that reach into [start, end).
func (m *sharedMemory) overlapping(start, end uint64) (first, after int) {
	return sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i].end > start }),
		sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i].start >= end })
}

// isolate splits ranges so that none crosses start or end, and returns the indexes of those between.
func (p *process) isolate(start, end uint64) (first, after int) {
	for _, at := range []uint64{start, end} {
		if i, next := p.shared.overlapping(at, at); i < next {
			head, tail := p.shared.ranges[i], *p.shared.ranges[i]
			head.end, tail.start, tail.mapping = at, at, nil
			p.shared.ranges = slices.Insert(p.shared.ranges, next, &tail)
			p.remap(head)
			p.remap(&tail)
		}
	}
	return p.shared.overlapping(start, end)
}

// remap opens a range to the GPUs that have access to it.
func (p *process) remap(s *sharedRange) {
	p.device.Unshare(s.mapping)
	s.mapping = &device.Buffer{Address: s.start, Size: s.end - s.start, HostAddress: s.start}
	for gpu, access := range s.access {
		s.mapping.OpenTo[gpu] = access != attributeNoAccess
	}
	if s.mapping.OpenTo == [MaxGPUs]bool{} {
		s.mapping = nil
		return
	}
	p.device.Share(s.mapping)
}

func (p *process) setAttributes(start, end uint64, attributes []*attribute) {
	const largest = 1 << 30 // the driver's new ranges do not cross multiples of it
	i, _ := p.isolate(start, end)
	for at := start; at < end; i++ {
		gapEnd := min(end, at&^(largest-1)+largest)
		if i < len(p.shared.ranges) {
			gapEnd = min(gapEnd, p.shared.ranges[i].start)
		}
		if at < gapEnd {
			p.shared.ranges = slices.Insert(p.shared.ranges, i, newRange(at, gapEnd))
		}
		s := p.shared.ranges[i]
		for _, a := range attributes {
			s.set(*a)
		}
		p.prefetch(s)
		p.remap(s)
		at = s.end
	}
}

func (s *sharedRange) set(a attribute) {
	switch a.Type {
	case attributePreferred:
		s.preferred = a.Value
	case attributePrefetch:
		s.prefetch = a.Value
	case attributeSetFlags:
		s.flags |= a.Value
	case attributeClearFlags:
		s.flags &^= a.Value
	case attributeGranularity:
		s.granularity = min(a.Value, 63)
	default:
		s.access[a.Value-firstGPUID] = a.Type
	}
}

// getAttributes answers with what all the ranges have in common.
func (p *process) getAttributes(start, end uint64, attributes []*attribute) {
	common := newRange(start, end)
	first, after := p.shared.overlapping(start, end)
	if first < after {
		*common = *p.shared.ranges[first]
	}
	agree := func(value *uint32, other, otherwise uint32) {
		if *value != other {
			*value = otherwise
		}
	}
	anyFlags := common.flags
	for _, s := range p.shared.ranges[first:after] {
		agree(&common.preferred, s.preferred, nowhere)
		agree(&common.prefetch, s.prefetch, nowhere)
		for gpu := range s.access {
			agree(&common.access[gpu], s.access[gpu], attributeNoAccess)
		}
		common.flags, anyFlags, common.granularity = common.flags&s.flags, anyFlags|s.flags, min(common.granularity, s.granularity)
	}
	values := [...]uint32{attributePreferred: common.preferred, attributePrefetch: common.prefetch,
		attributeSetFlags: common.flags, attributeClearFlags: ^anyFlags, attributeGranularity: common.granularity}
	for _, a := range attributes {
		if a.Type == attributeAccess {
			a.Type = common.access[a.Value-firstGPUID]
		} else {
			a.Value = values[a.Type]
		}
	}
}

// Munmap forgets the shared memory that a process gives back, and lets the call go on.
func (d *Driver) Munmap(call seccomp.Call) {
	p := d.find(call.Thread)
	start, end := call.Args[0], (call.Args[0]+call.Args[1]+pageSize-1)&^(pageSize-1)
	if p == nil || start%pageSize != 0 || end <= start {
		call.Continue()
		return
	}
	p.inTurn(func() {
		first, after := p.isolate(start, end)
		for _, s := range p.shared.ranges[first:after] {
			p.unmapShared(s)
		}
		p.shared.ranges = slices.Delete(p.shared.ranges, first, after)
		call.Continue()
	})
}
