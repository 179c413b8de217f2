package record

import (
	"cmp"

	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A transfer is a copy or fill as the program asked for it. The runtime may carry it out in several parts.
type transfer struct {
	trace.Copy
	caller   uint64
	inFlight int   // parts
	asked    int64 // the bytes of all parts, ended or not
	// The call may add more parts.
	open bool
	// Its parts go different ways, as when a copy between GPUs passes through the host.
	relayed bool
	untimed bool
}

func engineOf(r *probe.CopyRecord) trace.Engine {
	if r.Head.Value == probe.CopierHost {
		return trace.HostEngine
	}
	return trace.CopyEngine
}

// joinTransfer makes the flight a part of its call's transfer, or the whole of a new one.
func (p *process) joinTransfer(f *flight, part *probe.CopyRecord, engine trace.Engine, launcher *threadRing) {
	origin := &part.Work.Origin
	inCall := launcher != nil && !p.copiesAsHSASees && origin.Mode&probe.InTransfer != 0
	if inCall && launcher.transfer != nil && p.functionOf(origin).isHIP() && launcher.transfer.caller != origin.Caller {
		launcher.closeTransfer()
	}
	if inCall && launcher.transfer != nil {
		f.transfer = launcher.transfer
		f.transfer.relayed = f.transfer.relayed || f.transfer.Source != p.gpuAt(part.Source.GPU) || f.transfer.Destination != p.gpuAt(part.Destination.GPU)
	} else if f.transfer = p.newTransfer(f, part, engine); inCall {
		f.transfer.open, launcher.transfer = true, f.transfer
	}
	f.bytes = part.Bytes
	f.transfer.inFlight++
	f.transfer.asked += int64(part.Bytes)
}

func (p *process) newTransfer(f *flight, r *probe.CopyRecord, engine trace.Engine) *transfer {
	t := &transfer{caller: f.caller}
	p.setWork(&t.Work, f)
	t.Engine, t.Fill, t.Kernel = engine, int64(min(r.Fill, 1)), trace.KernelID(f.kernel)
	p.setPlaces(t, r, p.functionOf(&r.Work.Origin).isHIP() && (r.Work.Origin.Mode&probe.InTransfer != 0 || t.Graph != 0))
	if f.gpu != nil {
		t.GPU = f.gpu.id
	} else if engine != trace.HostEngine {
		t.GPU = cmp.Or(t.Source, t.Destination)
	}
	return t
}

// setPlaces also says what kind the host's memory is. HSA sees only pinned memory
// when a runtime stages a copy or pins for a moment, so HIP's own word counts.
func (p *process) setPlaces(t *transfer, r *probe.CopyRecord, askedOfHIP bool) {
	t.Source, t.Destination, t.Memory = p.gpuAt(r.Source.GPU), p.gpuAt(r.Destination.GPU), 0
	host := r.Source
	if t.Source != 0 {
		host = r.Destination
	}
	switch {
	case t.Fill != 0 || (t.Source == 0) == (t.Destination == 0):
	case host.Pinned != 0 && (!p.libraries.stages || p.isPinnedByHIP(host.Base, r.Work.Time)):
		t.Memory = trace.Pinned
	case host.Pinned == 0 || askedOfHIP:
		t.Memory = trace.Pageable
	}
}

func (t *transfer) addPart(bytes uint64, start, end int64) {
	if t.Parts++; !t.relayed {
		t.Bytes += int64(bytes)
	}
	t.untimed = t.untimed || end == 0
	t.Start, t.End = min(start, cmp.Or(t.Start, start)), max(end, t.End)
}

func (p *process) endPart(t *transfer) {
	if t.inFlight--; t.inFlight == 0 && !t.open {
		p.addTransfer(t)
	}
}

func (t *threadRing) closeTransfer() {
	if open := t.transfer; open != nil {
		if t.transfer, open.open = nil, false; open.inFlight == 0 {
			t.p.addTransfer(open)
		}
	}
}

func (t *threadRing) endTransfer(r probe.TransferRecord) bool {
	p, asked := t.p, &r.Asked
	if !p.plausible(r.End) {
		return false
	}
	byHIP := p.functionOf(&asked.Work.Origin).isHIP()
	switch open := t.transfer; {
	case asked.Bytes == 0 || p.copiesAsHSASees:
	case open != nil && (open.relayed || !byHIP):
		open.relayed, open.Bytes = true, int64(asked.Bytes)
		p.setPlaces(open, asked, byHIP)
	case open == nil && asked.Head.Value == probe.CopierHost:
		var f flight
		p.setOrigin(&f, &asked.Work, 0)
		asked.Work.Origin.Mode |= probe.InTransfer
		t.transfer = p.newTransfer(&f, asked, trace.HostEngine)
		t.transfer.addPart(asked.Bytes, f.submit, p.hostTime(max(r.End, asked.Work.Time)))
	}
	t.closeTransfer()
	return true
}

// addTransfer leaves the transfer as it is, for it may not have ended.
func (p *process) addTransfer(t *transfer) {
	c := t.Copy
	if t.inFlight > 0 {
		c.InFlight, c.Parts = 1, c.Parts+int64(t.inFlight)
	}
	if t.inFlight > 0 && !t.relayed || c.Bytes == 0 {
		c.Bytes = t.asked
	}
	if t.inFlight > 0 || t.untimed {
		c.Start, c.End = 0, 0
	}
	if c.Parts > 0 { // or the runtime refused it
		p.batch.Copies = append(p.batch.Copies, c)
	}
}
