package advice

import (
	"fmt"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/units"
)

// needlessSync finds waits for a device, stream or event that let the GPU run dry in at least 5 rounds of a loop, although
// the thread had no copy in flight, or its last one had arrived earlier. Waits before hipEventElapsedTime are measurements.
//
// The gain is the idle time that follows each wait, up to as long as the thread was kept after its last copy.
// The trace does not show the host reading managed or mapped memory, or handing a buffer to MPI.
var needlessSync = hostRule("needless-sync", "kernels copies hip", syncHabit, describeNeedlessSync)

const (
	nothingAwaited variant = iota
	copyAwaited
)

// needlessWait returns the wait's habit, and for how long it kept the thread to no purpose.
func (w *hostWalk) needlessWait(call *analysis.HostStretch, thread *threadWalk) (*habit, int64) {
	key, held := habitKey{kind: syncHabit, name: call.Name}, call.End-call.Start
	if arrived := w.lastArrival(thread); arrived > thread.waited {
		// Some wait is needed, so the time that waking takes is not to be won.
		if key.variant, held = copyAwaited, w.turn.Gap.Start-max(call.Start, arrived); held <= 0 {
			return nil, 0
		}
	}
	return w.occur(key, call.Name, w.turn.RangeAt(call.Start), 0), held
}

// lastArrival leaves out the turn's own copy, which was submitted after the wait.
func (w *hostWalk) lastArrival(thread *threadWalk) int64 {
	if w.turn.Copy != nil && thread.asyncEnd == w.turn.End {
		return thread.earlierAsyncEnd
	}
	return thread.asyncEnd
}

// excuseWait takes back the latest wait, which turned out to be for a measurement.
func (w *hostWalk) excuseWait() {
	if hold := &w.gpu.hold; hold.habit != nil && hold.round == w.gpu.round {
		hold.habit.gain, hold.habit.latest = hold.habit.gain-hold.habit.latest, 0
		hold.habit, hold.lead = nil, 0
	}
}

func describeNeedlessSync(w *hostWalk, h *habit, f *Finding) bool {
	if h.variant == copyAwaited {
		f.Title = "Waiting for more than the copy"
		f.Evidence = fmt.Sprintf("In %s calls, %s kept the thread for %s after its copies had arrived, until the GPU had nothing left. The GPU then waited %s for more work.",
			units.Count(h.count), h.name, units.Duration(h.held), units.Duration(f.Gain))
		f.Try = w.remedy("Wait only for what the host needs: call hipEventRecord after the copy and hipEventSynchronize on that event, or give the copy a stream of its own and wait for that.",
			"Wait only for what the host needs: record a torch.cuda.Event after the copy, and call its synchronize().")
		return h.recurs()
	}
	f.Title = "Synchronisation with nothing read back"
	f.Evidence = fmt.Sprintf("In %s calls, %s kept the thread for %s, until the GPU had nothing left, although no copy was in flight. The GPU then waited %s for more work.",
		units.Count(h.count), h.name, units.Duration(h.held), units.Duration(f.Gain))
	f.Try = w.remedy("Remove the wait: a stream runs its work in order, and hipStreamWaitEvent orders two streams without the host. "+
		"If the host reads managed memory or hands a buffer to MPI here, which the trace cannot show, wait only for that stream or event.",
		"Remove torch.cuda.synchronize() from the loop: a stream runs its work in order. Order two streams with wait_stream(), and time with torch.cuda.Event.")
	return h.recurs()
}
