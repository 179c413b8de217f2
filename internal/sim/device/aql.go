package device

import "sync/atomic"

// Packet types of the HSA specification, and AMD's formats of the vendor type.
const (
	packetVendor     = 0
	packetInvalid    = 1
	packetDispatch   = 2
	packetBarrierAnd = 3
	packetBarrierOr  = 5

	formatPM4          = 1
	formatBarrierValue = 2

	packetSize = 64
)

type packet [packetSize / 8]uint64

func (p *packet) kind() uint8              { return uint8(p[0]) }
func (p *packet) vendorFormat() uint8      { return uint8(p[0] >> 16) }
func (p *packet) completionSignal() uint64 { return p[7] }

type dispatchPacket struct {
	_, _          uint16
	Workgroup     [3]uint16
	_             uint16
	Grid          [3]uint32
	_, _          uint32
	Kernel, Args  uint64
	_, Completion uint64
}

// signal is amd_signal_t.
type signal struct {
	_          int64
	Value      atomic.Int64
	Mailbox    uint64
	EventID, _ uint32
	Start, End atomic.Uint64
}

func (d *Device) signal(handle uint64) *signal { return View[signal](d.memory.shared(handle, 64)) }

// aqlState is the packet processor of one queue. It runs one packet at a time.
type aqlState struct {
	// The packets before validEnd were all complete at validAt. They run back
	// to back from then on, however late the host schedules this model.
	validEnd uint64
	validAt  int64

	running bool
	packet  packet
	start   int64
	kernel  *kernel
	did     transfer
}

func (d *Device) runAQL(q *Queue) (worked bool) {
	if !q.aql.running && q.read >= q.limit {
		return false
	}
	ring := d.memory.shared(q.Ring, q.RingSize)
	const fairShare = 64
	for range fairShare {
		if !q.aql.running && !d.launch(q, ring) {
			break
		}
		if Now() < q.clock {
			break
		}
		d.complete(q)
		worked = true
	}
	return worked
}

func slot(ring []byte, index uint64) []byte { return ring[index*packetSize%uint64(len(ring)):] }

// launch starts the next packet, if there is one and nothing holds it back.
func (d *Device) launch(q *Queue, ring []byte) bool {
	s := &q.aql
	if q.read == s.validEnd {
		end := min(q.limit, q.read+q.RingSize/packetSize)
		for s.validEnd < end && uint8(View[atomic.Uint32](slot(ring, s.validEnd)).Load()) != packetInvalid {
			s.validEnd++
		}
		if q.read == s.validEnd {
			return false
		}
		s.validAt = Now()
	}
	s.packet, s.kernel, s.did = *View[packet](slot(ring, q.read)), nil, transfer{}
	s.start = max(q.clock, s.validAt)
	end, ready := d.begin(s)
	if !ready {
		return false
	}
	q.clock, s.running = end, true
	d.packets++
	View[atomic.Uint32](slot(ring, q.read)).Store(packetInvalid)
	q.read++
	d.memory.word(q.ReadPointer).Store(q.read)
	return true
}

// begin carries out the packet and returns when it ends, unless it must wait.
func (d *Device) begin(s *aqlState) (end int64, ready bool) {
	p := &s.packet
	switch {
	case p.kind() == packetDispatch:
		return d.dispatch(s)
	case p.kind() == packetBarrierAnd, p.kind() == packetBarrierOr:
		ready = d.dependenciesMet(p)
	case p.kind() == packetVendor && p.vendorFormat() == formatBarrierValue:
		ready = d.valueReached(p)
	case p.kind() == packetVendor && p.vendorFormat() == formatPM4:
		d.runPM4(p)
		ready = true
	case p.kind() == packetVendor:
		raise("unknown AQL vendor packet of format %d", p.vendorFormat())
	default:
		raise("unknown AQL packet of type %d", p.kind())
	}
	// What the packet waited for may have happened at any time up to now.
	s.start = max(s.start, Now())
	return s.start + TickNS, ready
}

func (d *Device) dependenciesMet(p *packet) bool {
	waiting, met := 0, 0
	for _, handle := range p[1:6] {
		switch {
		case handle == 0:
		case d.signal(handle).Value.Load() == 0:
			met++
		default:
			waiting++
		}
	}
	return waiting == 0 || p.kind() == packetBarrierOr && met > 0
}

func (d *Device) valueReached(p *packet) bool {
	handle, reference, mask, condition := p[1], int64(p[2]), int64(p[3]), uint32(p[4])
	if handle == 0 {
		return true
	}
	value := d.signal(handle).Value.Load() & mask
	outcomes := [...]bool{value == reference, value != reference, value < reference, value >= reference}
	if int(condition) >= len(outcomes) {
		raise("unknown condition %d in a barrier-value packet", condition)
	}
	return outcomes[condition]
}

// runPM4 follows the packet's jump to a command buffer. The one command that
// the runtimes send is the cache flush after they have loaded code.
func (d *Device) runPM4(p *packet) {
	const acquireMem = 0x58
	jump := View[[5]uint32](Bytes(p))
	address, words := uint64(jump[3]&0xffff)<<32|uint64(jump[2]&^3), uint64(jump[4]&0xfffff)
	for i := uint64(0); i < words; {
		header := d.memory.dword(address + 4*i).Load()
		if opcode := uint8(header >> 8); opcode != acquireMem {
			raise("unknown PM4 command %#02x", opcode)
		}
		i += uint64(header>>16&0x3fff) + 2
	}
	clear(d.kernels)
}

func (d *Device) dispatch(s *aqlState) (end int64, ready bool) {
	p := View[dispatchPacket](Bytes(&s.packet))
	s.kernel = d.kernelAt(p.Kernel)
	if s.kernel.builtin == nil {
		return s.start + d.modelledTime(p), true
	}
	s.start = max(s.start, Now())
	s.did, ready = s.kernel.builtin(launch{&d.memory, p.Args, s.kernel.argOffsets})
	return max(s.start+TickNS, Now()), ready
}

// modelledTime stands in for running a kernel: a fixed cost, and a cost for
// each work-item that is about that of moving 12 bytes at 1.2 TB/s.
func (d *Device) modelledTime(p *dispatchPacket) int64 {
	ns := int64(d.config.KernelTime)
	if ns < 0 {
		const fixedNS, itemsPerNS, longestNS = 2000, 100, 10e9
		items := float64(p.Grid[0]) * float64(p.Grid[1]) * float64(p.Grid[2])
		ns = fixedNS + int64(min(items/itemsPerNS, longestNS))
	}
	return max(ns/TickNS, 1) * TickNS
}

func (d *Device) complete(q *Queue) {
	s := &q.aql
	s.running = false
	if s.kernel != nil && d.config.Ledger != nil {
		d.logDispatch(q)
	}
	handle := s.packet.completionSignal()
	if handle == 0 {
		return
	}
	done := d.signal(handle)
	// amd_queue_t.queue_properties lies at a fixed distance from the read pointer.
	const properties, profiling = 52, 1 << 3
	if d.memory.dword(q.ReadPointer+properties).Load()&profiling != 0 {
		done.Start.Store(Ticks(q.GPU, s.start))
		done.End.Store(Ticks(q.GPU, q.clock))
	}
	// The program may destroy the signal as soon as its value changes.
	mailbox, eventID := done.Mailbox, done.EventID
	done.Value.Add(-1)
	if mailbox != 0 {
		d.memory.word(mailbox).Store(uint64(eventID))
		d.raiseInterrupt(eventID)
	}
}

func (d *Device) logDispatch(q *Queue) {
	s := &q.aql
	if s.kernel.name == "" {
		d.logTransfer(q, "shader", s.did, s.start)
		return
	}
	p := View[dispatchPacket](Bytes(&s.packet))
	e := d.entry(q, KindKernel, s.start)
	e.Name, e.Grid, e.Workgroup = s.kernel.name, p.Grid, p.Workgroup
	d.config.Ledger.add(e)
	d.logTransfer(q, "kernel", s.did, s.start)
}
