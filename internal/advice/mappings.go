package advice

import (
	"fmt"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// A construct that runs this often is taken to be in a loop.
const mappingRepeats = 8

// A mappingSite is one OpenMP target construct in the source.
type mappingSite struct {
	runs, bytes int64
	// lifetimes counts allocations and deletions. A construct with neither is an update, which the program asked for.
	lifetimes int64
	thread    trace.ThreadID
	time      analysis.Coverage
}

// The recorder names OpenMP's ranges as in "map to in solve:42".
func watchMappings(p *Pass) func() []Finding {
	sites := map[string]*mappingSite{}
	siteOf := func(name string) (construct string, site *mappingSite) {
		construct, place, _ := strings.Cut(name, " in ")
		if sites[place] == nil {
			sites[place] = &mappingSite{}
		}
		return construct, sites[place]
	}
	watch(p, func(copies []trace.Copy) { // a mapping's range may end before its copy starts
		for i := range copies {
			c := &copies[i]
			if innermost := c.Ranges[strings.LastIndex(c.Ranges, trace.RangeSeparator)+1:]; strings.HasPrefix(innermost, "map ") {
				_, site := siteOf(innermost)
				site.time.Add(c.Start, c.End)
			}
		}
	})
	watch(p, func(ranges []trace.Range) {
		for i := range ranges {
			if r := &ranges[i]; r.Marker == trace.OpenMP && (strings.HasPrefix(r.Name, "map ") || strings.HasPrefix(r.Name, "target")) {
				construct, site := siteOf(r.Name)
				site.add(construct, r)
			}
		}
	})
	return func() []Finding { return repeatedMappings(p, sites) }
}

func (s *mappingSite) add(construct string, r *trace.Range) {
	switch construct {
	case "map alloc", "map delete":
		s.lifetimes++
	case "map to", "map from":
		s.bytes += r.Bytes
	default:
		s.runs, s.thread = s.runs+1, r.Thread
		return
	}
	s.time.Add(r.Start, r.End)
}

func repeatedMappings(p *Pass, sites map[string]*mappingSite) (findings []Finding) {
	var busy *analysis.Coverage
	for place, s := range sites {
		if s.runs < mappingRepeats || s.lifetimes < s.runs/2 {
			continue
		}
		if busy == nil {
			busy = kernelTime(p, trace.Always)
		}
		exposed := s.time.Outside(busy)
		findings = append(findings, Finding{
			Title: "OpenMP maps data again in every iteration", Subject: place, Gain: exposed - exposed/s.runs,
			Evidence: fmt.Sprintf("The construct ran %s times, and mapped its data afresh. It moved %s in all, which took %s with no kernel running.",
				units.Count(s.runs), units.Size(s.bytes), units.Duration(exposed)),
			Try:   "Put `omp target data map(...)` around the loop, and use `omp target update` for just what the host needs in between.",
			Where: Place{Thread: s.thread, Window: s.time.Span()},
		})
	}
	return findings
}
