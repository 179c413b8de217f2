package driver

import (
	"time"

	"github.com/roclens/roclens/internal/sim/device"
)

// prefetch moves a range to where its attributes ask for it.
func (p *process) prefetch(s *sharedRange) {
	target := s.prefetch
	if target == nowhere {
		return
	}
	// Over PCIe, pages that another GPU must reach stay on the host.
	for gpu, access := range s.access {
		if access != attributeNoAccess && gpuID(gpu) != target {
			target = onHost
		}
	}
	if s.actual != target && s.actual != onHost { // from GPU to GPU is by way of the host
		p.migrate(s, onHost)
	}
	if gpu, ok := p.gpuOf(target); ok && s.actual != target && s.end-s.start <= vramSize-p.allocations.vramUsed[gpu] {
		p.migrate(s, target)
	}
}

// migrate takes the time that PCIe would, though the bytes stay where they are.
// Its events are those of the GPU at the one end.
func (p *process) migrate(s *sharedRange, to uint32) {
	const bytesPerNS, byPrefetch = 25, 0
	from, size := s.actual, s.end-s.start
	gpu, _ := p.gpuOf(max(from, to))
	e := device.Entry{Kind: device.KindMigration, PID: p.pid, GPU: gpu, Start: device.Now(), Bytes: size, To: "gpu"}
	p.announce(gpu, smiMigrationStart, "%d -%d @%x(%x) %x->%x %x:%x %d",
		e.Start, p.pid, s.start/pageSize, size/pageSize, from, to, s.prefetch, s.preferred, byPrefetch)
	if s.mapping != nil {
		p.evict()
	}
	if s.actual = to; to == onHost {
		e.To = "host"
		p.allocations.vramUsed[gpu] -= size
	} else {
		p.allocations.vramUsed[gpu] += size
	}
	p.mu.Unlock()
	time.Sleep(time.Duration(size / bytesPerNS))
	p.mu.Lock()
	e.End = device.Now()
	p.announce(gpu, smiMigrationEnd, "%d -%d @%x(%x) %x->%x %d 0", e.End, p.pid, s.start/pageSize, size/pageSize, from, to, byPrefetch)
	p.driver.config.Ledger.Add(e)
}

// evict stops the process's queues on every GPU, since without XNACK a GPU cannot
// wait for a page. They come back after a millisecond, or when the pages have moved.
func (p *process) evict() {
	const bySharedMemory = 0
	if p.shared.evicted {
		return
	}
	p.shared.evicted = true
	start := device.Now()
	p.device.Evict()
	for gpu := range p.driver.config.GPUs {
		p.announce(gpu, smiEviction, "%d -%d %x %d", start, p.pid, gpuID(gpu), bySharedMemory)
	}
	time.AfterFunc(time.Millisecond, func() { p.inTurn(func() { p.restore(start) }) })
}

func (p *process) restore(start int64) {
	if p.closed {
		return
	}
	end := device.Now()
	for gpu := range p.driver.config.GPUs {
		p.announce(gpu, smiRestore, "%d -%d %x \x00", end, p.pid, gpuID(gpu)) // the driver prints a 0 as a character
		p.driver.config.Ledger.Add(device.Entry{Kind: device.KindEviction, PID: p.pid, GPU: gpu, Start: start, End: end})
	}
	p.shared.evicted = false
	p.device.Restore()
	p.wakeDevice()
}

func (p *process) unmapShared(s *sharedRange) {
	const byMunmap = 2
	size := s.end - s.start
	if gpu, ok := p.gpuOf(s.actual); ok {
		p.allocations.vramUsed[gpu] -= size
	}
	p.device.Unshare(s.mapping)
	for gpu, access := range s.access {
		if access != attributeNoAccess {
			now := device.Now()
			p.announce(gpu, smiUnmap, "%d -%d @%x(%x) %x %d", now, p.pid, s.start/pageSize, size/pageSize, gpuID(gpu), byMunmap)
			p.driver.config.Ledger.Add(device.Entry{Kind: device.KindUnmap, PID: p.pid, GPU: gpu, Start: now, End: now, Bytes: size})
		}
	}
}
