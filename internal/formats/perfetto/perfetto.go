// Package perfetto writes traces for ui.perfetto.dev.
package perfetto

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

type exporter struct {
	packets
	*trace.Reader
	launches    launches
	lastOwnFlow uint64
	kernelNames map[trace.KernelID]string

	processes map[trace.ProcessID]uint64
	threads   map[trace.ThreadID]uint64
	rows      map[rowKey]*row
	rowOrder  []*row
}

// A rowKey is one of a thread's rows, or one of a GPU's within a process.
type rowKey struct {
	kind          string
	thread        trace.ThreadID
	process       trace.ProcessID
	gpu           trace.GPUID
	stream, queue int64
}

// Bytes is how much of the trace Export reads.
func Bytes(in analysis.Input) int64 {
	inputs := []analysis.Input{in}
	return analysis.NeedAllEvents.Bytes(inputs) + (analysis.NeedDispatches | analysis.NeedCopies).Bytes(inputs)
}

// Export writes a track for each thread and stream, with arrows from launches to their work.
func Export(w io.Writer, r *trace.Reader) error {
	e := &exporter{packets: packets{out: bufio.NewWriterSize(w, 1<<18)}, Reader: r, launches: findLaunches(r),
		kernelNames: map[trace.KernelID]string{}, processes: map[trace.ProcessID]uint64{},
		threads: map[trace.ThreadID]uint64{}, rows: map[rowKey]*row{}}
	e.flush(flagStateCleared)
	each(e, e.call)
	each(e, e.namedRange)
	each(e, e.dispatch)
	each(e, e.copy)
	for _, row := range e.rowOrder {
		row.finish(&e.packets)
	}
	e.notices()
	return e.out.Flush()
}

func each[T any, P trace.Event[T]](e *exporter, write func(*T)) {
	for events := range trace.Sorted[T, P](e.Reader, trace.Always) {
		for i := range events {
			write(&events[i])
		}
		if _, err := e.out.Write(nil); err != nil {
			return
		}
	}
}

func (e *exporter) processTrack(id trace.ProcessID) uint64 {
	if e.processes[id] == 0 {
		p := e.Process(id)
		if p.Simulated|e.Run.Simulated != 0 {
			p.Name += " (simulated)"
		}
		e.processes[id] = e.track(message{}.nested(trackProcess, message{}.integer(descriptorPID, uint64(p.PID)).text(descriptorProcessName, p.Name)))
	}
	return e.processes[id]
}

func (e *exporter) threadTrack(id trace.ThreadID) uint64 {
	if e.threads[id] == 0 {
		t := e.Thread(id)
		e.processTrack(t.Process)
		e.threads[id] = e.track(message{}.nested(trackThread, message{}.integer(descriptorPID, uint64(e.Process(t.Process).PID)).
			integer(descriptorTID, uint64(t.TID)).text(descriptorThreadName, t.Name)))
	}
	return e.threads[id]
}

const (
	rowCalls    = "calls"
	rowRanges   = "ranges"
	rowOverlaps = "overlapping ranges"
	rowLaunches = "launches"
	rowKernels  = "kernels"
	rowCopies   = "copies"
)

func (e *exporter) place(key rowKey, start, end int64) uint64 {
	return e.row(key).place(&e.packets, start, max(start, cmp.Or(end, open)))
}

func (e *exporter) row(key rowKey) *row {
	r := e.rows[key]
	if r == nil {
		r = &row{nests: key.kind == rowRanges || key.kind == rowCalls}
		r.define = func() uint64 {
			if key.kind == rowCalls && len(r.lanes) == 0 {
				return e.threadTrack(key.thread)
			}
			process, name := e.describe(key)
			return e.track(message{}.integer(trackParent, e.processTrack(process)).text(trackName, name))
		}
		e.rows[key], e.rowOrder = r, append(e.rowOrder, r)
	}
	return r
}

func (e *exporter) describe(key rowKey) (trace.ProcessID, string) {
	if key.kind != rowKernels && key.kind != rowCopies {
		t := e.Thread(key.thread)
		return t.Process, fmt.Sprintf("%s %d %s", t.Name, t.TID, key.kind)
	}
	name := "Host"
	if key.gpu != 0 {
		name = fmt.Sprint("GPU ", e.GPU(key.gpu).Number)
	}
	if key.stream != trace.NoStream {
		name += fmt.Sprint(" stream ", key.stream)
	} else if key.queue != 0 {
		name += fmt.Sprint(" queue ", key.queue)
	}
	return key.process, name + " " + key.kind
}

func (e *exporter) call(c *trace.Call) {
	track := e.place(rowKey{kind: rowCalls, thread: c.Thread}, c.Start, c.End)
	e.name(c.Name)
	if c.Result != 0 {
		e.number("result", c.Result)
	}
	if c.Error != "" {
		e.label("error", c.Error)
	}
	e.launches.begin(&e.packets, c)
	e.emit(typeBegin, track, c.Start)
}

func (e *exporter) namedRange(r *trace.Range) {
	key := rowKey{kind: rowRanges, thread: r.Thread}
	if r.Kind == trace.Overlap {
		key.kind = rowOverlaps
	}
	if r.Kind == trace.Mark {
		e.instant(key, r.Start, func() { e.name(r.Name) })
		return
	}
	track := e.place(key, r.Start, r.End)
	e.name(r.Name)
	e.emit(typeBegin, track, r.Start)
}

// instant writes an event without length, which describe builds.
func (e *exporter) instant(key rowKey, time int64, describe func()) {
	track := e.row(key).placeInstant(&e.packets, time)
	describe()
	e.emit(typeInstant, track, time)
}

// work writes a slice with its arrow. Work without times is an instant where it was submitted.
func (e *exporter) work(key rowKey, w *trace.Work, hasArrow bool, describe func()) {
	key.process, key.gpu, key.stream = w.Process, w.GPU, w.Stream
	flow := uint64(0)
	if hasArrow {
		flow = e.arrowTo(w)
	}
	build := func() {
		describe()
		if flow != 0 {
			e.event = e.event.fixed(eventFlowEnd, flow)
		}
	}
	if w.End == 0 {
		e.instant(key, w.Submit, func() { build(); e.label("state", "unfinished or not timed") })
		return
	}
	track := e.place(key, w.Start, w.End)
	build()
	e.emit(typeBegin, track, w.Start)
}

// arrowTo starts the arrow of work that has no call at an instant on its thread.
func (e *exporter) arrowTo(w *trace.Work) uint64 {
	if id, found := e.launches.claim(w); found || w.Thread == 0 {
		return id
	}
	e.lastOwnFlow++
	id := 1<<63 + e.lastOwnFlow
	e.instant(rowKey{kind: rowLaunches, thread: w.Thread}, w.Submit, func() {
		e.name("submit")
		e.event = e.event.fixed(eventFlow, id)
	})
	return id
}

func (e *exporter) dispatch(d *trace.Dispatch) {
	key, k := rowKey{kind: rowKernels}, e.Kernel(d.Kernel)
	if d.Stream == trace.NoStream {
		key.queue = d.Queue
	}
	name := e.kernelNames[d.Kernel]
	if name == "" {
		name = analysis.KernelName(k)
		e.kernelNames[d.Kernel] = name
	}
	e.work(key, &d.Work, true, func() {
		e.name(name)
		e.number("queue", d.Queue)
		e.size([3]string{"grid_x", "grid_y", "grid_z"}, d.GridX, d.GridY, d.GridZ)
		e.size([3]string{"workgroup_x", "workgroup_y", "workgroup_z"}, d.WorkgroupX, d.WorkgroupY, d.WorkgroupZ)
		e.number("lds_bytes", d.LDSBytes)
		e.number("scratch_bytes", d.ScratchBytes)
		e.number("vgprs", k.VGPRs)
		e.number("agprs", k.AGPRs)
		e.number("sgprs", k.SGPRs)
	})
}

func (e *exporter) size(names [3]string, x, y, z int64) {
	for axis, extent := range [3]int64{x, y, z} {
		if axis == 0 || extent != 1 {
			e.number(names[axis], extent)
		}
	}
}

func (e *exporter) copy(c *trace.Copy) {
	e.work(rowKey{kind: rowCopies}, &c.Work, drawsOwnArrow(c), func() {
		e.name(c.Direction())
		e.number("bytes", c.Bytes)
		e.label("engine", c.Engine.String())
	})
}

// notices puts what a reader must know about the trace on a track of its own.
func (e *exporter) notices() {
	losses := e.Losses()
	if !e.Simulated() && len(losses) == 0 {
		return
	}
	track := e.track(message{}.text(trackName, "roclens"))
	if e.Simulated() {
		e.name("simulated: kernel times are modelled, not measured")
		e.emit(typeInstant, track, e.Run.Start)
	}
	for _, l := range losses {
		e.name("missing: " + l.Cause)
		e.number("count", l.Count)
		e.emit(typeInstant, track, e.Run.Start)
	}
}
