package rocprof

import (
	"strings"

	"github.com/roclens/roclens/trace"
)

const (
	rangeColumns = "BeginNs EndNs pid tid Name Index __section __lane"
	callColumns  = "BeginNs EndNs pid tid Name args Index Data __section __lane DurationNs"
)

// ids gives trace.Unknown for what an imported trace lacks.
func (w *writer) ids(process trace.ProcessID, thread trace.ThreadID) (pid, tid int64) {
	t := w.Thread(thread)
	if process == 0 {
		process = t.Process
	}
	return known(w.Process(process).PID), known(t.TID)
}

// known is for the values whose absence is 0.
func known(n int64) int64 {
	if n == 0 {
		return trace.Unknown
	}
	return n
}

func (w *writer) writeRanges() {
	t := w.newTable(rangeTable, columnsOf(rangeColumns), "")
	e, index := &event{section: rangeSection}, int64(0)
	for rows := range trace.Events[trace.Range](w.Reader, trace.Always) {
		for i := range rows {
			r := &rows[i]
			if r.End == 0 {
				continue
			}
			pid, tid := w.ids(0, r.Thread)
			e.name, e.title, e.lane, e.start, e.end = r.Name, r.Name, tid, r.Start, r.End
			switch r.Kind {
			case trace.Overlap:
				e.lane = 0
			case trace.Mark:
				e.end = e.start + 1
			}
			e.numbers = append(e.numbers[:0], e.start, e.end, pid, tid, index, e.section, e.lane)
			t.add(e)
			index++
		}
	}
}

// sectionOf returns where a function's calls are shown, or 0 if they are not.
func (w *writer) sectionOf(function string) int64 {
	switch {
	case w.HSACalls && strings.HasPrefix(function, "hsa_"):
		return hsaSection
	// Of the calls that the compiler adds, rocprof sees only those around a launch.
	case w.HIPCalls && (strings.HasSuffix(function, "CallConfiguration") || strings.HasPrefix(function, "hip") && !strings.HasPrefix(function, "hipFile")):
		return hipSection
	}
	return 0
}

func (w *writer) writeCalls() {
	e := &event{}
	var text []byte
	for rows := range trace.Events[trace.Call](w.Reader, trace.Always) {
		for i := range rows {
			c, t := &rows[i], w.hip
			if e.section = w.sectionOf(c.Name); c.End == 0 || e.section == 0 {
				continue
			} else if e.section == hsaSection {
				t, text = w.hsa, appendHSAArguments(text[:0], c)
			} else {
				text = appendHIPArguments(text[:0], c)
			}
			if e.text != string(text) {
				e.text = string(text)
			}
			w.addCall(t, e, c, w.index(c.Thread, c.Correlation))
		}
	}
}

func (w *writer) addCall(t *table, e *event, c *trace.Call, index int64) {
	pid, tid := w.ids(0, c.Thread)
	e.name, e.title, e.lane, e.start, e.end = c.Name, c.Name, tid, c.Start, c.End
	e.numbers = append(e.numbers[:0], c.Start, c.End, pid, tid, index, e.section, tid, c.End-c.Start)
	t.add(e)
	w.json.arrowFrom(e, index)
}

// index is the number that a call and its work share.
func (w *writer) index(thread trace.ThreadID, correlation int64) int64 {
	if correlation == 0 {
		w.unused++
		return w.unused
	}
	return w.calls.Of(thread, correlation)
}
