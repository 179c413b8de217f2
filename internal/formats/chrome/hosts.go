package chrome

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/roclens/roclens/trace"
)

// hosts are the processes and threads. Only those with events are defined, as GPUs have pids and names too.
type hosts struct {
	processes    map[id]trace.ProcessID
	threads      map[track]trace.ThreadID
	processNames map[id]string
	threadNames  map[track]string
	labelledCPU  *id

	lastTrack  track
	lastThread trace.ThreadID
}

func newHosts() hosts {
	return hosts{processes: map[id]trace.ProcessID{}, threads: map[track]trace.ThreadID{}, processNames: map[id]string{}, threadNames: map[track]string{}}
}

// firstProcess owns all work that is not known to be another's. It may be needed before its pid is known.
func (im *importer) firstProcess() trace.ProcessID {
	if len(im.Catalog.Processes) == 0 {
		im.Catalog.Processes = []trace.Process{{}}
	}
	return 1
}

func (im *importer) process(pid id) trace.ProcessID {
	process := im.processes[pid]
	if process == 0 {
		im.Catalog.Processes = append(im.Catalog.Processes[:len(im.processes)], trace.Process{PID: pid.number, Name: pid.name})
		process = trace.ProcessID(len(im.Catalog.Processes))
		im.processes[pid] = process
	}
	return process
}

func (im *importer) thread(t track) trace.ThreadID {
	if t != im.lastTrack || im.lastThread == 0 {
		if im.lastTrack, im.lastThread = t, im.threads[t]; im.lastThread == 0 {
			im.Catalog.Threads = append(im.Catalog.Threads, trace.Thread{Process: im.process(t.pid), TID: t.tid.number, Name: t.tid.name})
			im.lastThread = trace.ThreadID(len(im.Catalog.Threads))
			im.threads[t] = im.lastThread
		}
	}
	return im.lastThread
}

func (im *importer) metadata() {
	switch name := string(im.texts[argName]); string(im.name) {
	case "process_name":
		im.processNames[im.pid] = name
	case "thread_name":
		im.threadNames[im.track] = name
	case "process_labels":
		if string(im.texts[argLabels]) == "CPU" && im.labelledCPU == nil {
			im.labelledCPU = new(im.pid)
		}
	}
	im.detectRPD()
}

func (im *importer) nameHosts() {
	if len(im.processes) == 0 && im.labelledCPU != nil {
		im.process(*im.labelledCPU)
	}
	for pid, process := range im.processes {
		p := &im.Catalog.Processes[process-1]
		p.Name = cmp.Or(im.processNames[pid], p.Name)
		if im.ours {
			p.Name = strings.TrimSpace(strings.TrimSuffix(p.Name, simulatedSuffix))
		}
	}
	for track, thread := range im.threads {
		t := &im.Catalog.Threads[thread-1]
		if name, named := im.threadNames[track]; named && !im.rpd.detected { // rpd makes them up
			t.Name = name
		}
		if inner, wrapped := strings.CutPrefix(t.Name, fmt.Sprintf("thread %d (", t.TID)); wrapped {
			t.Name = strings.TrimSuffix(inner, ")")
		}
	}
}

// simulatedSuffix ends the name of a process.
const simulatedSuffix = " (simulated)"
