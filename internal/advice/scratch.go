package advice

import (
	"fmt"

	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// Less scratch than this is mostly the frame of a call that is seldom made, such as an assertion's.
const leastScratch = 64

func watchScratch(p *Pass) func() []Finding {
	uses := shared(p, newKernelUses)
	return func() []Finding {
		return uses.judge(func(u *kernelUse) (Finding, bool) {
			if u.scratch < leastScratch {
				return Finding{}, false
			}
			return Finding{
				Title: "Kernels spill to scratch memory", Gain: u.alone, Certainty: UpperBound,
				Evidence: fmt.Sprintf("%s, with %s for each work-item in scratch, which is far slower than registers. "+
					"A trace cannot tell how often that is touched, so the bound is the kernel's whole time.", u.ran(), units.Size(u.scratch)),
				Try: "Compile with -Rpass-analysis=kernel-resource-usage. If registers spill, give __launch_bounds__ the real workgroup size, " +
					"or split the kernel. If none do, look for local arrays with variable indices, and for calls that are not inlined.",
			}, true
		})
	}
}

// The runtime lends scratch for a single kernel when it is too large to keep.
func watchScratchLoans(p *Pass) func() []Finding {
	type loans struct {
		count, time, largest int64
		where                Place
	}
	byGPU := map[trace.GPUID]*loans{}
	watch(p, func(activities []trace.Activity) {
		for _, a := range activities {
			if a.Kind != trace.Scratch || a.Detail == "" || a.End < a.Start {
				continue
			}
			if byGPU[a.GPU] == nil {
				byGPU[a.GPU] = &loans{where: Place{GPU: a.GPU}}
			}
			l := byGPU[a.GPU]
			if a.Name == "scratch allocation" {
				l.count++
			}
			l.time, l.largest = l.time+a.End-a.Start, max(l.largest, a.Bytes)
			l.where.cover(a.Start, a.End)
		}
	})
	return func() (findings []Finding) {
		const repeated = 5
		for _, l := range byGPU {
			if l.count >= repeated {
				findings = append(findings, Finding{
					Title: "Scratch is allocated anew for each launch", Gain: l.time, Where: l.where,
					Evidence: fmt.Sprintf("The runtime stopped a queue %s times, for at least %s in all, to lend up to %s of scratch to a single kernel. "+
						"It does not keep that much.", units.Count(l.count), units.Duration(l.time), units.Size(l.largest)),
					Try: fmt.Sprintf("Make the kernel's local arrays smaller or, if there is memory to spare, set HSA_SCRATCH_SINGLE_LIMIT above %d.", l.largest),
				})
			}
		}
		return findings
	}
}
