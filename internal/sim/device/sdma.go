package device

import "encoding/binary"

// SDMA operations: the opcode, with the sub-opcode above it.
const (
	sdmaNop       = 0
	sdmaCopy      = 1
	sdmaCopyBox   = 1 | 4<<8
	sdmaFence     = 5
	sdmaTrap      = 6
	sdmaPoll      = 8
	sdmaAtomic    = 10
	sdmaFill      = 11
	sdmaTimestamp = 13 | 2<<8
)

// An sdmaPacket is the ring from a packet's first byte on. Packets never wrap.
type sdmaPacket []byte

func (p sdmaPacket) dword(i int) uint64 {
	if 4*i+4 > len(p) {
		raise("an SDMA packet runs past the end of its ring")
	}
	return uint64(binary.LittleEndian.Uint32(p[4*i:]))
}

func (p sdmaPacket) qword(i int) uint64 { return p.dword(i) | p.dword(i+1)<<32 }

func (p sdmaPacket) bits(i, low, count int) uint64 { return p.dword(i) >> low & (1<<count - 1) }

// runSDMA runs packets until the ring is empty or one of them has to wait.
func (d *Device) runSDMA(q *Queue) (worked bool) {
	if q.read >= q.limit {
		return false
	}
	ring := d.memory.shared(q.Ring, q.RingSize)
	q.clock = max(q.clock, Now())
	for q.read < q.limit {
		dwords := d.runSDMAPacket(q, ring[q.read%q.RingSize:])
		if dwords == 0 {
			break
		}
		q.read += 4 * dwords
		d.memory.word(q.ReadPointer).Store(q.read)
		worked = true
	}
	return worked
}

// runSDMAPacket returns the packet's length in dwords, or 0 if it has to wait.
func (d *Device) runSDMAPacket(q *Queue, p sdmaPacket) uint64 {
	m := &d.memory
	moved := func(t transfer) {
		start := q.clock
		q.clock = max(start+TickNS, Now())
		d.logTransfer(q, "sdma", t, start, q.clock)
	}
	switch p.bits(0, 0, 16) {
	case sdmaNop:
		return 1 + p.bits(0, 16, 14)
	case sdmaCopy:
		moved(m.copy(p.qword(5), p.qword(3), p.bits(1, 0, 30)+1))
		return 7
	case sdmaCopyBox:
		element := uint64(1) << p.bits(0, 29, 3)
		moved(m.copyBox(p.surface(6, element), p.surface(1, element),
			(p.bits(11, 0, 14)+1)*element, p.bits(11, 16, 14)+1, p.bits(12, 0, 11)+1))
		return 13
	case sdmaFill:
		if p.bits(0, 30, 2) != 2 {
			break // only dwords are known
		}
		size := p.bits(4, 0, 22)&^3 + 4
		moved(m.fill(p.qword(1), size, p[12:16]))
		return 5
	case sdmaFence:
		m.dword(p.qword(1)).Store(uint32(p.dword(3)))
		return 4
	case sdmaTrap:
		d.raiseInterrupt(uint32(p.bits(1, 0, 28)))
		return 2
	case sdmaPoll:
		const equal = 3
		if p.bits(0, 31, 1) == 0 { // a register: the flush of a cache that this GPU does not have
			return 6
		}
		if p.bits(0, 28, 3) != equal {
			break
		}
		if uint64(m.dword(p.qword(1)).Load())&p.dword(4) != p.dword(3) {
			return 0
		}
		q.clock = max(q.clock, Now())
		return 6
	case sdmaAtomic:
		const add64 = 47
		if p.bits(0, 25, 7) != add64 {
			break
		}
		m.word(p.qword(1)).Add(p.qword(3))
		return 8
	case sdmaTimestamp:
		m.word(p.qword(1)).Store(d.config.Ticks(q.GPU, q.clock))
		return 3
	}
	raise("unknown SDMA packet with header %#08x", p.dword(0))
	return 0
}

// surface decodes one side of a box copy: an address, an offset and two pitches, in elements.
func (p sdmaPacket) surface(i int, element uint64) surface {
	row, slice := (p.bits(i+3, 13, 19)+1)*element, (p.bits(i+4, 0, 28)+1)*element
	offset := p.bits(i+2, 0, 14)*element + p.bits(i+2, 16, 14)*row + p.bits(i+3, 0, 11)*slice
	return surface{p.qword(i) + offset, row, slice}
}
