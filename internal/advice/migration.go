package advice

import (
	"fmt"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// It is a storm once pages have changed direction so often, or so many faults or evictions have happened.
const (
	stormReversals = 6
	stormFaults    = 100
	stormEvictions = 20
)

// paging is what the driver did with pages while the GPUs were in use.
type paging struct {
	migrations, bytes, reversals, onFaults, forRoom int64
	faults, evictions                               int64
	toHost                                          map[trace.GPUID]bool // the last migration's direction
	time, stopped                                   analysis.Coverage
}

func watchMigrations(p *Pass) func() []Finding {
	var events []trace.Activity
	watchSorted(p, func(activities []trace.Activity) {
		for _, a := range activities {
			if a.Kind == trace.Driver {
				events = append(events, a)
			}
		}
	})
	return func() []Finding {
		g := paging{toHost: map[trace.GPUID]bool{}}
		for _, a := range events {
			if a.End >= p.Active.From && a.Start <= p.Active.To {
				g.add(a)
			}
		}
		if g.migrations+g.faults == 0 || g.reversals < stormReversals && max(g.faults, g.onFaults) < stormFaults && g.evictions < stormEvictions {
			return nil
		}
		return []Finding{g.finding()}
	}
}

// add goes by parts of names, since imports keep those of AMD's tools, such as PAGE_MIGRATE.
func (g *paging) add(a trace.Activity) {
	switch name := strings.ReplaceAll(strings.ToLower(a.Name), "_", " "); {
	case strings.Contains(name, "page fault"):
		g.faults++
	case strings.Contains(name, "evict"), strings.Contains(name, "queue suspend"):
		g.evictions++
		g.stopped.Add(a.Start, a.End)
	case strings.Contains(name, "migrat") && !strings.Contains(name, "unmap"):
		g.migrations, g.bytes = g.migrations+1, g.bytes+max(a.Bytes, 0)
		toHost := strings.Contains(a.Detail, "to host")
		if before, seen := g.toHost[a.GPU]; seen && before != toHost {
			g.reversals++
		}
		g.toHost[a.GPU] = toHost
		if strings.Contains(a.Detail, "page fault") {
			g.onFaults++
		} else if strings.Contains(a.Detail, "ran short") {
			g.forRoom++
		}
	default:
		return
	}
	g.time.Add(a.Start, a.End)
}

func (g *paging) finding() Finding {
	f := Finding{Title: "Managed memory keeps migrating", Gain: g.time.Length(), Where: Place{Window: g.time.Span()}}
	if 2*g.stopped.Length() < f.Gain { // otherwise the GPU may have gone on with other work
		f.Certainty = UpperBound
	}
	var parts []string
	tell := func(n int64, part string) {
		if n > 0 {
			parts = append(parts, part)
		}
	}
	tell(g.migrations, "migrated pages "+units.Counted(g.migrations, "time", "times"))
	tell(g.bytes, "moved "+units.Size(g.bytes))
	tell(g.reversals, "changed direction "+units.Counted(g.reversals, "time", "times"))
	tell(g.faults, "served "+units.Counted(g.faults, "page fault", "page faults"))
	tell(g.evictions, "stopped the queues for "+units.Duration(g.stopped.Length()))
	f.Evidence = fmt.Sprintf("In %s, the driver %s.", units.Duration(f.Gain), units.List(parts))
	switch {
	case 4*g.forRoom > g.migrations:
		f.Try = "The GPU's memory ran short. Work on a part that fits, and finish with it before the next."
	case g.reversals >= stormReversals:
		f.Try = "Leave the data on the GPU between kernels. Keep what the host reads in a separate buffer from hipHostMalloc."
	default:
		f.Try = "Move the data in one piece with hipMemPrefetchAsync before the kernels touch it, or allocate it with hipMalloc."
	}
	return f
}
