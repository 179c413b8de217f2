package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/roclens/roclens/trace"
)

type gpuUse struct {
	busy            union
	kernels, copies int64
	pendingSince    int64 // when its oldest work in flight was submitted
	// The first process to use it, and whether another did.
	user   trace.ProcessID
	shared bool
	// Only the end of the run tells which of these applies.
	pausedIfShared, pausedIfAlone pausedTime
}

func (src *Source) use(w *trace.Work) *gpuUse {
	use := entry(&src.gpus, int64(w.GPU), len(src.Catalog.GPUs))
	use.busy.add(w.Start, w.End)
	if w.InFlight != 0 {
		use.pendingSince = min(w.Submit, cmp.Or(use.pendingSince, w.Submit))
	}
	if w.Process != use.user {
		if use.kernels+use.copies == 0 {
			use.user = w.Process
		} else {
			use.shared = true
		}
	}
	return use
}

// Settle promises that no GPU work or pause that is still to be added starts before a time, which frees memory.
func (src *Source) Settle(time int64) {
	for i := range src.gpus {
		use := &src.gpus[i]
		use.pausedIfShared.advance(&use.busy, src.pauses.of(0, time))
		use.pausedIfAlone.advance(&use.busy, src.pauses.of(use.user, time))
		use.busy.settle(time)
	}
	src.pauses.settle(time)
}

// unsettled is about what the next Settle will cost.
func (src *Source) unsettled() (count int) {
	for i := range src.gpus {
		count += len(src.gpus[i].busy.intervals) + len(src.pauses.recent)
	}
	return count
}

func (src *Source) pausedOn(use *gpuUse) int64 {
	paused, process := use.pausedIfAlone, use.user
	if use.shared {
		paused, process = use.pausedIfShared, 0
	}
	paused.advance(&use.busy, src.pauses.of(process, math.MaxInt64))
	return paused.between
}

// GPUTime is how a GPU spent the time from its first start to its last end. It is busy while
// it runs any kernel or copy. The rest is paused if nothing was being recorded, and otherwise idle.
type GPUTime struct {
	trace.GPU
	ID                 trace.GPUID
	Source             *Source
	Busy, Idle, Paused int64
	Kernels, Copies    int64
}

// BusyPercent is the busy share of the time that was recorded.
func (g GPUTime) BusyPercent() float64 { return Percentage(g.Busy, g.Busy+g.Idle) }

// BusyPercentOf is the busy share of a stretch of time. It needs a Source that was never settled.
func (g GPUTime) BusyPercentOf(w trace.Window) float64 {
	use := &g.Source.gpus[g.ID]
	busy := use.busy.within(interval{w.From, w.To})
	// Work has no times until it ends. An end is known within 100 ms, so older work is keeping the GPU busy.
	const surelyRunning = int64(200 * time.Millisecond)
	if use.pendingSince != 0 && w.To-use.pendingSince > surelyRunning {
		busy += max(0, w.To-max(w.From, use.pendingSince, use.busy.span.end))
	}
	return Percentage(busy, w.To-w.From)
}

// GPUs returns every GPU that the programs could see, by trace and number.
func (s *Summary) GPUs() (all []GPUTime) {
	for _, src := range s.Sources {
		first := len(all)
		for i, g := range src.Catalog.GPUs {
			use := entry(&src.gpus, int64(i+1), len(src.Catalog.GPUs))
			busy, paused := use.busy.length(), src.pausedOn(use)
			all = append(all, GPUTime{g, trace.GPUID(i + 1), src, busy, use.busy.span.length() - busy - paused, paused, use.kernels, use.copies})
		}
		slices.SortFunc(all[first:], func(a, b GPUTime) int { return cmp.Compare(a.Number, b.Number) })
	}
	return all
}

// GPUName is "GPU 0", or only "GPU" where an imported trace lacks its number.
func GPUName(c *trace.Catalog, id trace.GPUID) string {
	if id <= 0 || c.GPU(id).Number == trace.Unknown {
		return "GPU"
	}
	return fmt.Sprint("GPU ", c.GPU(id).Number)
}

// compareGPUs orders GPUs by number, and puts the host last.
func (src *Source) compareGPUs(a, b trace.GPUID) int {
	number := func(id trace.GPUID) int64 {
		if id == 0 {
			return math.MaxInt64
		}
		return src.Catalog.GPU(id).Number
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}
