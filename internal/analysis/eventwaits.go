package analysis

import (
	"cmp"
	"slices"
	"sort"

	"github.com/roclens/roclens/trace"
)

type streamKey struct {
	process trace.ProcessID
	stream  int64
}

func streamOf(w *trace.Work) streamKey { return streamKey{w.Process, w.Stream} }

// An eventWait says that work submitted after a time waits for another stream's work submitted up to recorded.
type eventWait struct{ time, recorded int64 }

// streamWaits has, for each stream and each that it waited for, the waits in order of time.
type streamWaits map[streamKey]map[int64][]eventWait

// readStreamWaits reads also from before the Input's window, as those waits hold for the work within it.
func readStreamWaits(in Input) streamWaits {
	all := streamWaits{}
	for rows := range trace.Prefetched[trace.Sync](in.Reader, trace.Window{From: trace.Always.From, To: in.Window.To}) {
		for i := range rows {
			if s := &rows[i]; s.Kind == trace.StreamWait && s.Recorded != 0 && s.Stream != s.RecordedStream && min(s.Stream, s.RecordedStream) != trace.NoStream {
				key := streamKey{in.Thread(s.Thread).Process, s.Stream}
				if all[key] == nil {
					all[key] = map[int64][]eventWait{}
				}
				all[key][s.RecordedStream] = append(all[key][s.RecordedStream], eventWait{s.Time, s.Recorded})
			}
		}
	}
	for _, bySource := range all {
		for _, waits := range bySource {
			slices.SortFunc(waits, func(a, b eventWait) int { return cmp.Compare(a.time, b.time) })
			for i := 1; i < len(waits); i++ { // an earlier wait still holds
				waits[i].recorded = max(waits[i].recorded, waits[i-1].recorded)
			}
		}
	}
	return all
}

// awaited reports whether the waits make work that was submitted at one time wait for the other stream's.
func awaited(waits []eventWait, submit, otherSubmit int64) bool {
	i := sort.Search(len(waits), func(i int) bool { return waits[i].time > submit })
	return i > 0 && otherSubmit != 0 && otherSubmit <= waits[i-1].recorded
}

type callKey struct {
	thread      trace.ThreadID
	correlation int64
}

// A recordedEvent stands for the work that was submitted to a stream up to a time.
type recordedEvent struct{ stream, time int64 }

// readHostWaits returns the event that each call waited for.
func readHostWaits(in Input) map[callKey]recordedEvent {
	all := map[callKey]recordedEvent{}
	for rows := range trace.Prefetched[trace.Sync](in.Reader, in.Window) {
		for i := range rows {
			if s := &rows[i]; s.Kind == trace.HostWait && s.Recorded != 0 && s.RecordedStream != trace.NoStream {
				all[callKey{s.Thread, s.Correlation}] = recordedEvent{s.RecordedStream, s.Recorded}
			}
		}
	}
	return all
}
