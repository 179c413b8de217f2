package record

import (
	"cmp"

	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// flights is the GPU work that was submitted and has not ended yet.
type flights struct {
	all       []flight
	free      []int32
	byTicket  ticketMap[int32]
	earlyEnds early[probe.DoneRecord]
}

// A flight is a dispatch, a copy, or a dispatch that copies. There can be
// hundreds of thousands, so it is kept smaller than the events that it becomes.
type flight struct {
	submit              int64
	origin              probe.Origin
	gpu                 *gpu // whose clock stamps it; only a dispatch has one
	stream, queue       int32
	kernel              int32
	grid                [3]uint32
	lds, scratch        uint32
	workgroup           [3]uint16
	isCopy              bool
	engine              uint8
	source, destination int32
	bytes               uint64
}

// add returns a flight to fill in. Building one elsewhere and copying it would stall the processor.
func (fs *flights) add() (slot int32, f *flight) {
	slot = int32(len(fs.all))
	if last := len(fs.free) - 1; last >= 0 {
		slot, fs.free = fs.free[last], fs.free[:last]
		fs.all[slot] = flight{}
	} else {
		fs.all = append(fs.all, flight{})
	}
	return slot, &fs.all[slot]
}

func (p *process) dispatch(r *probe.DispatchRecord, b *blit) {
	g := p.gpus[r.Head.Value]
	if g == nil {
		p.lose(lossOverwritten, 1)
		return
	}
	slot, f := p.flights.add()
	f.gpu, f.queue, f.kernel = g, int32(r.Work.Ticket>>probe.SerialShift), int32(p.kernelAt(r.Kernel, r.Work.Time))
	f.grid, f.workgroup, f.lds, f.scratch = r.Grid, r.Workgroup, r.LDSBytes, r.ScratchBytes
	if b.pending {
		if bytes, known := b.bytes(r); known {
			p.setCopy(f, bytes, b.Source, b.Destination, trace.KernelEngine)
		} else {
			p.lose(lossCopySize, 1)
		}
	}
	p.launch(&r.Work, slot)
}

func (p *process) copy(r *probe.CopyRecord) {
	engine := trace.CopyEngine
	if r.Head.Value == probe.CopierHost {
		engine = trace.HostEngine
	}
	slot, f := p.flights.add()
	p.setCopy(f, r.Bytes, r.Source, r.Destination, engine)
	p.launch(&r.Work, slot)
}

func (p *process) setCopy(f *flight, bytes uint64, source, destination uint32, engine trace.Engine) {
	f.isCopy, f.bytes, f.engine = true, bytes, uint8(engine)
	f.source, f.destination = int32(p.gpuAt(source)), int32(p.gpuAt(destination))
}

func (p *process) launch(work *probe.Work, slot int32) {
	fs := &p.flights
	f := &fs.all[slot]
	f.submit, f.origin, f.stream = p.hostTime(work.Time), work.Origin, int32(p.streamOf(work))
	fs.byTicket.put(work.Ticket, slot)
	if end, ended := fs.earlyEnds.take(work.Ticket); ended {
		p.done(end)
	}
}

func (p *process) done(end probe.DoneRecord) {
	fs := &p.flights
	slot, launched := fs.byTicket.take(end.Ticket)
	if !launched {
		fs.earlyEnds.put(end.Ticket, end)
		return
	}
	fs.free = append(fs.free, slot)
	p.land(&fs.all[slot], end)
}

func (p *process) land(f *flight, done probe.DoneRecord) {
	start, end := int64(done.Start), int64(done.End)
	loss := lossStamps
	switch outcome := done.Head.Value; {
	case outcome == probe.OutcomeRefused:
		return
	case outcome == probe.OutcomeAbandoned:
		loss = lossAbandoned
	case outcome == probe.OutcomeUntimed:
		loss = lossUntimed
	case start <= 0 || end < start:
	case outcome == probe.OutcomeGPUTicks && f.gpu != nil && f.gpu.clock.ready():
		start, end, loss = f.gpu.clock.convert(start), f.gpu.clock.convert(end), ""
	case outcome == probe.OutcomeHostTicks:
		start, end, loss = p.hostTime(done.Start), p.hostTime(done.End), ""
	case outcome == probe.OutcomeNS:
		loss = ""
	}
	// The runtime reports no error for stamps that are missing or left over from earlier work.
	if loss == "" && (start < f.submit-clockTolerance || p.inTheFuture(end-clockTolerance)) {
		loss = lossStamps
	}
	if loss == "" && f.gpu != nil {
		f.gpu.clock.given = max(f.gpu.clock.given, int64(done.End))
	}
	if loss != "" {
		start, end = 0, 0
		p.lose(loss, 1)
	}
	p.addWork(f, start, end, 0)
}

func (p *process) addWork(f *flight, start, end, inFlight int64) {
	if f.gpu != nil {
		d := next(&p.batch.Dispatches)
		p.setWork(&d.Work, f, start, end, inFlight)
		d.Kernel, d.Queue, d.LDSBytes, d.ScratchBytes = trace.KernelID(f.kernel), int64(f.queue), int64(f.lds), int64(f.scratch)
		d.GridX, d.GridY, d.GridZ = int64(f.grid[0]), int64(f.grid[1]), int64(f.grid[2])
		d.WorkgroupX, d.WorkgroupY, d.WorkgroupZ = int64(f.workgroup[0]), int64(f.workgroup[1]), int64(f.workgroup[2])
	}
	if f.isCopy {
		c := next(&p.batch.Copies)
		p.setWork(&c.Work, f, start, end, inFlight)
		c.Bytes, c.Engine, c.Source, c.Destination = int64(f.bytes), trace.Engine(f.engine), trace.GPUID(f.source), trace.GPUID(f.destination)
	}
}

func (p *process) setWork(work *trace.Work, f *flight, start, end, inFlight int64) {
	*work = trace.Work{}
	work.Submit, work.Start, work.End, work.InFlight = f.submit, start, end, inFlight
	work.Process, work.Stream, work.Thread = p.id, int64(f.stream), p.threadID(f.origin.Caller>>probe.SerialShift)
	if function := f.origin.Call>>probe.FunctionShift - 1; function < uint64(len(p.hip)) {
		work.Call, work.Correlation = p.hip[function].name, int64(f.origin.Caller&(1<<probe.SerialShift-1))
	}
	if f.gpu != nil {
		work.GPU = f.gpu.id
	} else if trace.Engine(f.engine) != trace.HostEngine {
		work.GPU = trace.GPUID(cmp.Or(f.source, f.destination))
	}
}

// oldestFlight returns when the oldest unfinished work was submitted, or limit if that is earlier.
func (p *process) oldestFlight(limit int64) int64 {
	for slot := range p.flights.byTicket.values() {
		limit = min(limit, p.flights.all[slot].submit)
	}
	return limit
}

func (p *process) finishFlights() {
	for slot := range p.flights.byTicket.values() {
		p.lose(lossUnfinished, 1)
		p.addWork(&p.flights.all[slot], 0, 0, 1)
		p.flushIfFull()
	}
}
