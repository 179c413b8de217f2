package record

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/codeobj"
	"github.com/roclens/roclens/internal/doctor"
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A process turns the records of one program image into events.
type process struct {
	*output
	pid     int
	id      trace.ProcessID
	control *ring
	threads []*threadRing
	ended   bool

	known     []knownThread // by serial, from 1
	libraries []string
	gpus      map[uint32]*gpu
	kernels   map[uint64]*history[kernel]
	streams   map[streamKey]*history[int64]
	// The last stream's number, and how many HIP calls should have launched a kernel.
	lastStream, launches int64

	overlaps overlaps
	flights  flights
}

// Threads and kernels enter the trace only when an event refers to them.
type (
	knownThread struct {
		trace.Thread
		id trace.ThreadID
	}
	kernel struct {
		trace.Kernel
		id trace.KernelID
	}
)

type gpu struct {
	id    trace.GPUID
	clock clock
}

// A streamKey is a handle. The per-thread default stream also needs its thread.
type streamKey struct{ handle, thread uint64 }

func newProcess(out *output, control *ring) *process {
	p := &process{output: out, control: control, pid: int(int32(control.shared.PID)), gpus: map[uint32]*gpu{},
		kernels: map[uint64]*history[kernel]{}, streams: map[streamKey]*history[int64]{}}
	p.overlaps.open = map[uint64]openRange{}
	return p
}

func (p *process) alive() bool { return p.pid > 0 && unix.Kill(p.pid, 0) != unix.ESRCH }

// drain reads all that the process has written so far.
func (p *process) drain() {
	// Definitions are written before the events that use them, so the control
	// ring is looked at last and read first.
	for _, t := range p.threads {
		p.look(t.ring)
	}
	for p.look(p.control); !p.control.drained(); {
		if r, ok := p.control.next(); !ok || !p.define(r) {
			p.control.skip()
			p.lose(lossOverwritten, 1)
		}
	}
	p.control.release()
	for _, t := range p.threads {
		t.drain()
	}
	p.overlaps.earlyStops.age()
	p.flights.earlyEnds.age()
}

func (p *process) look(r *ring) {
	if !r.look() {
		p.lose(lossOverwritten, 1)
	}
}

// finish writes what was still open when the process ended.
func (p *process) finish() {
	for _, t := range p.threads {
		t.finish()
	}
	p.finishOverlaps()
	p.finishFlights()
	if len(p.gpus) == 0 {
		p.lose(lossNoHSA, p.launches)
	}
	for _, finding := range doctor.MixedInstallations(p.libraries) {
		p.note(finding.String())
	}
}

// define handles a record of the control ring.
func (p *process) define(r record) bool {
	switch r.Kind {
	case probe.RecordProcess:
		v := (*probe.ProcessRecord)(r.at)
		p.id = trace.ProcessID(appendID(&p.catalog.Processes,
			trace.Process{PID: int64(p.pid), ParentPID: int64(v.ParentPID), Name: string(r.text()), Simulated: int64(v.Simulated & 1)}))
	case probe.RecordThread:
		v := (*probe.ThreadRecord)(r.at)
		if int(v.Serial) != len(p.known)+1 {
			return false
		}
		p.known = append(p.known, knownThread{Thread: trace.Thread{Process: p.id, TID: int64(v.TID), Name: string(r.text())}})
	case probe.RecordGPU:
		p.defineGPU(r.Value, *(*probe.GPURecord)(r.at))
	case probe.RecordClock:
		if v, g := (*probe.ClockRecord)(r.at), p.gpus[r.Value]; g != nil {
			g.clock.add(int64(v.Ticks), int64(v.NS))
		}
	case probe.RecordKernel:
		p.defineKernel((*probe.KernelRecord)(r.at), string(r.text()))
	case probe.RecordStreamEnd:
		v := (*probe.StreamEndRecord)(r.at)
		p.streamHistory(streamKey{handle: v.Stream}).set(v.Time, p.horizon, 0)
	case probe.RecordGap:
		if r.Value >= probe.GapKinds {
			return false
		}
		p.lose(gapLosses[r.Value], 1)
	case probe.RecordLibrary:
		p.defineLibrary(string(r.text()))
	case probe.RecordFault:
		p.note(fmt.Sprintf("GPU %d had a memory fault at address %#x.", p.catalog.GPU(p.gpuAt(r.Value)).Number, (*probe.FaultRecord)(r.at).Address))
	default:
		return false
	}
	return true
}

func (p *process) defineLibrary(path string) {
	if !doctor.IsRuntimeLibrary(path) {
		return
	}
	// The file's own name has its version. A relative path is from the program's folder, not ours.
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		path = resolved
	}
	if !slices.Contains(p.libraries, path) {
		p.libraries = append(p.libraries, path)
		p.catalog.Libraries = append(p.catalog.Libraries, trace.Library{Process: p.id, Path: path})
	}
}

func cString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return strings.TrimSpace(string(text))
}

func (p *process) defineGPU(serial uint32, v probe.GPURecord) {
	p.gpus[serial] = &gpu{id: p.gpuID(trace.GPU{
		Number: int64(v.Number), Product: cString(v.Product[:]), Architecture: cString(v.Architecture[:]), ComputeUnits: int64(v.ComputeUnits),
		PCIAddress: fmt.Sprintf("%04x:%02x:%02x.%x", v.PCIDomain, v.PCILocation>>8&0xff, v.PCILocation>>3&0x1f, v.PCILocation&7),
	})}
}

// gpuAt returns 0 for the host, and for a serial that was never defined.
func (p *process) gpuAt(serial uint32) trace.GPUID {
	if g := p.gpus[serial]; g != nil {
		return g.id
	}
	return 0
}

func (p *process) defineKernel(v *probe.KernelRecord, symbol string) {
	k := trace.Kernel{Symbol: strings.TrimSuffix(symbol, ".kd")}
	k.VGPRs, k.AGPRs, k.SGPRs = (*codeobj.Descriptor)(&v.Descriptor).Registers(p.catalog.GPU(p.gpuAt(v.GPU)).Architecture)
	h := p.kernels[v.Address]
	if h == nil {
		h = &history[kernel]{}
		p.kernels[v.Address] = h
	}
	h.set(v.Time, p.horizon, kernel{Kernel: k})
}

func (p *process) kernelAt(address, time uint64) trace.KernelID {
	h := p.kernels[address]
	if h == nil {
		p.lose(lossKernelName, 1)
		return 0
	}
	k := h.at(time)
	if k.id == 0 {
		k.id = p.kernelID(k.Kernel)
	}
	return k.id
}

func (p *process) threadID(serial uint64) trace.ThreadID {
	if serial == 0 || serial > uint64(len(p.known)) {
		return 0
	}
	t := &p.known[serial-1]
	if t.id == 0 {
		t.id = trace.ThreadID(appendID(&p.catalog.Threads, t.Thread))
	}
	return t.id
}

func (p *process) streamHistory(key streamKey) *history[int64] {
	h := p.streams[key]
	if h == nil {
		h = &history[int64]{versions: make([]version[int64], 1)}
		p.streams[key] = h
	}
	return h
}

// streamOf numbers a process's streams from 1, as they first carry work.
func (p *process) streamOf(work *probe.Work) int64 {
	key := streamKey{handle: work.Origin.Call & (1<<probe.FunctionShift - 1)}
	switch {
	case work.Origin.Call == 0 || key.handle == probe.StreamUnknown:
		return trace.NoStream
	case key.handle <= probe.StreamLegacy:
		return 0
	case key.handle == probe.StreamPerThread:
		key.thread = work.Origin.Caller >> probe.SerialShift
	}
	number := p.streamHistory(key).at(work.Time)
	if *number == 0 {
		p.lastStream++
		*number = p.lastStream
	}
	return *number
}
