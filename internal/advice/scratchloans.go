package advice

import (
	"fmt"

	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

const repeatedLoans = 5

// Whatever it is told, the runtime keeps no more than an eighth of its scratch pool, which is 4 GiB on most GPUs.
const mostScratchKept = 512 << 20

// scratchLoans are the times that the runtime lent one GPU scratch for a single kernel, as it does with more than it will keep.
type scratchLoans struct {
	pending                 []int64 // when those began that no kernel has followed yet
	count, largest, stalled int64
	busyUntil               int64
	where                   Place
}

func watchScratchLoans(p *Pass) func() []Finding {
	byGPU := map[trace.GPUID]*scratchLoans{}
	watchSorted(p, func(activities []trace.Activity) {
		for _, a := range activities {
			if a.Kind == trace.Scratch && a.Name == "scratch allocation" && a.Detail == "for one kernel only" {
				if byGPU[a.GPU] == nil {
					byGPU[a.GPU] = &scratchLoans{where: Place{GPU: a.GPU}}
				}
				l := byGPU[a.GPU]
				l.pending, l.count, l.largest = append(l.pending, a.Start), l.count+1, max(l.largest, a.Bytes)
				l.where.cover(a.Start, a.End)
			}
		}
	})
	watchSorted(p, func(dispatches []trace.Dispatch) {
		for i := 0; i < len(dispatches) && len(byGPU) > 0; i++ {
			if l := byGPU[dispatches[i].GPU]; l != nil && dispatches[i].Start != 0 {
				l.add(&dispatches[i])
			}
		}
	})
	return func() (findings []Finding) {
		for _, l := range byGPU {
			if l.count >= repeatedLoans {
				findings = append(findings, l.finding())
			}
		}
		return findings
	}
}

// add counts how long the first kernel after a loan waited on an idle GPU.
func (l *scratchLoans) add(d *trace.Dispatch) {
	if len(l.pending) > 0 && l.pending[0] <= d.Start {
		ready := l.pending[0]
		if d.Submit != 0 {
			ready = min(ready, d.Submit)
		}
		if l.busyUntil != 0 { // the first would remain
			l.stalled += max(0, d.Start-max(ready, l.busyUntil))
		}
	}
	for len(l.pending) > 0 && l.pending[0] <= d.Start {
		l.pending = l.pending[1:]
	}
	l.busyUntil = max(l.busyUntil, d.End)
}

func (l *scratchLoans) finding() Finding {
	try := "Make the kernel's local arrays smaller."
	if l.largest < mostScratchKept {
		try += fmt.Sprintf(" Or, if there is memory to spare, set HSA_SCRATCH_SINGLE_LIMIT=%d.", mostScratchKept)
	}
	return Finding{
		Title: "Scratch is allocated anew for each launch", Gain: l.stalled, Where: l.where, Try: try,
		Evidence: fmt.Sprintf("The runtime stopped a queue %s times to lend up to %s of scratch to a single kernel, as it does not keep that much. "+
			"Kernels waited %s for it on an idle GPU.", units.Count(l.count), units.Size(l.largest), units.Duration(l.stalled)),
	}
}
