package chrome

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/roclens/roclens/internal/formats/lanes"
	"github.com/roclens/roclens/trace"
)

// A GPU's pid is its number, unless a process has that. These lie above all that Linux gives out.
const (
	spareIDs      = 5_000_000
	unknownGPUPID = spareIDs - 1
	wholeRunPID   = spareIDs - 2
)

// tracks holds the pid and tid members of each track, ready to be written.
type tracks struct {
	threads  []string // by ID
	hostPIDs map[int64]bool
	named    map[int64]bool // of the other pids
	taken    map[[2]int64]bool
	lastTID  int64
	rows     map[rowKey]*row
	counters map[rowKey]string
	lastKey  rowKey
	lastRow  *row
}

type rowKey struct {
	process trace.ProcessID
	gpu     trace.GPUID
	stream  int64
	topic   string // empty for kernels
}

// A row has a track for each of its lanes, since viewers drop the slices of a track that overlap.
type row struct {
	lanes.Row[struct{}]
	tracks []string
}

func trackText(pid, tid int64) string { return fmt.Sprintf(`,"pid":%d,"tid":%d`, pid, tid) }

func newTracks(c *trace.Catalog) tracks {
	t := tracks{threads: []string{trackText(0, 0)}, hostPIDs: map[int64]bool{}, named: map[int64]bool{}, taken: map[[2]int64]bool{},
		lastTID: spareIDs, rows: map[rowKey]*row{}, counters: map[rowKey]string{}}
	for _, p := range c.Processes {
		t.hostPIDs[p.PID] = true
	}
	for _, thread := range c.Threads {
		t.threads = append(t.threads, trackText(c.Process(thread.Process).PID, thread.TID))
	}
	return t
}

func (t *tracks) threadTrack(id trace.ThreadID) string {
	if uint64(id) >= uint64(len(t.threads)) {
		id = 0
	}
	return t.threads[id]
}

func (e *exporter) describe(track, what, key, value string) {
	e.point(`"M"`, what, track, e.Run.Start)
	e.label(`,"args":{"`+key+`":`, value)
	e.end()
}

func (e *exporter) nameProcess(pid int64, name, label string, simulated bool) {
	if simulated {
		name += simulatedSuffix
	}
	e.describe(trackText(pid, 0), "process_name", "name", name)
	e.describe(trackText(pid, 0), "process_labels", "labels", label)
}

func (e *exporter) nameHosts() {
	for _, p := range e.Processes {
		e.nameProcess(p.PID, p.Name, "CPU", p.Simulated|e.Run.Simulated != 0)
	}
	for i, t := range e.Threads {
		e.describe(e.threads[i+1], "thread_name", "name", fmt.Sprintf("thread %d (%s)", t.TID, t.Name))
	}
}

// pidOf is that of the GPU, or else of the process.
func (e *exporter) pidOf(process trace.ProcessID, gpu trace.GPUID) int64 {
	pid, name, label := e.GPU(gpu).Number, e.GPU(gpu).Product, fmt.Sprint("GPU ", e.GPU(gpu).Number)
	switch {
	case gpu <= 0 && process != 0:
		return e.Process(process).PID
	case gpu <= 0:
		pid, label = wholeRunPID, "whole run"
	case pid == trace.Unknown:
		pid, label = unknownGPUPID, "GPU"
	case e.hostPIDs[pid]:
		pid += spareIDs
	}
	if !e.named[pid] {
		e.named[pid] = true
		e.nameProcess(pid, cmp.Or(name, label), label, e.Simulated())
		e.point(`"M"`, "process_sort_index", trackText(pid, 0), e.Run.Start)
		e.number(`,"args":{"sort_index":`, spareIDs+pid)
		e.end()
	}
	return pid
}

// lane returns the track for a slice. Slices come in order of start.
func (e *exporter) lane(key rowKey, start, end int64) string {
	if e.lastRow == nil || key != e.lastKey {
		if e.lastKey, e.lastRow = key, e.rows[key]; e.lastRow == nil {
			e.lastRow = &row{Row: lanes.Row[struct{}]{Ended: func(int, int64, struct{}) {}}}
			e.rows[key] = e.lastRow
		}
	}
	r := e.lastRow
	lane := r.Place(start, end, struct{}{}, false)
	if lane == len(r.tracks) {
		r.tracks = append(r.tracks, e.newTrack(key))
	}
	return r.tracks[lane]
}

// newTrack has the stream as its tid, as in Kineto, if that is free.
func (e *exporter) newTrack(key rowKey) string {
	pid, tid, name := e.pidOf(key.process, key.gpu), key.stream, key.topic
	if tid < 0 || key.gpu <= 0 || e.taken[[2]int64{pid, tid}] {
		for tid = e.lastTID + 1; e.taken[[2]int64{pid, tid}]; {
			tid++
		}
		e.lastTID = tid
	}
	e.taken[[2]int64{pid, tid}] = true
	if key.stream != trace.NoStream {
		name = strings.TrimSpace(fmt.Sprint("stream ", key.stream, " ", name))
	}
	if len(e.Processes) > 1 && key.process != 0 {
		name += fmt.Sprintf(" of pid %d", e.Process(key.process).PID)
	}
	e.describe(trackText(pid, tid), "thread_name", "name", name)
	return trackText(pid, tid)
}

// counterTrack has the process as its id and the GPU's number, plus one, as its tid.
func (e *exporter) counterTrack(process trace.ProcessID, gpu trace.GPUID) string {
	key := rowKey{process: process, gpu: gpu}
	if e.counters[key] == "" {
		var tid int64
		if gpu > 0 {
			tid = e.GPU(gpu).Number + 1
		}
		if e.counters[key] = trackText(e.pidOf(process, gpu), tid); process != 0 {
			e.counters[key] += fmt.Sprint(`,"id":`, e.Process(process).PID)
		}
	}
	return e.counters[key]
}
