package rocprofv3

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
)

type statistics struct {
	byDomain [domainCount]*analysis.Timings
	totals   *analysis.Timings // named by domain
}

func newStatistics() *statistics {
	// A program can give every range another name.
	const room = 24 << 20
	s := &statistics{totals: analysis.NewTimings(room)}
	for d := range s.byDomain {
		s.byDomain[d] = analysis.NewTimings(room)
	}
	return s
}

func (s *statistics) add(r *record) {
	s.byDomain[r.domain].Add(r.name, r.start, r.end)
	s.totals.Add(domains[r.domain].name, r.start, r.end)
}

// total is nil for a domain without records.
func (s *statistics) total(d domain) *analysis.Timing {
	for _, t := range s.totals.Ranked() {
		if t.Name == domains[d].name {
			return t
		}
	}
	return nil
}

func (c *csvWriter) addStatistics(name string, rows []*analysis.Timing) {
	if len(rows) == 0 {
		return
	}
	file := c.open(name+"_stats.csv", "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev")
	share := analysis.Share(rows)
	for _, t := range rows {
		b := file.field("", t.Name).number(",", t.Count).number(",", t.Total).decimal(t.Mean()).percentage(share(t))
		file.set(b.number(",", t.Min).number(",", t.Max).decimal(t.Deviation()).text("\n"))
	}
}

func (b line) float(before string, x float64, format byte, decimals int) line {
	return strconv.AppendFloat(b.text(before), x, format, decimals, 64)
}

func (b line) decimal(x float64) line {
	if x > 0.01 {
		return b.float(",", x, 'f', 6)
	}
	return b.float(",", x, 'e', 8)
}

func (b line) percentage(x float64) line {
	switch {
	case x >= 1:
		return b.float(",", x, 'f', 2)
	case x > 0.01:
		return b.float(",", x, 'f', 4)
	}
	return b.float(",", x, 'e', 3)
}

func (j *jsonWriter) addStatistics() {
	j.line = j.text(`,"summary":[`)
	listed := 0
	for d := range domainCount {
		total := j.stats.total(d)
		if total == nil || !j.Stats {
			continue
		}
		j.line = j.text(comma(listed)).quoted(`{"domain":`, domains[d].name).text(`,"stats":{`).timing(total).text(`,"operations":[`)
		rows := j.stats.byDomain[d].Ranked()
		slices.SortFunc(rows, func(a, b *analysis.Timing) int { return strings.Compare(a.Name, b.Name) })
		for i, t := range rows {
			j.set(j.text(comma(i)).quoted(`{"key":`, t.Name).text(`,"value":{`).timing(t).text("}}"))
		}
		j.line, listed = j.text("]}}"), listed+1
	}
	j.line = j.text("]")
}

func (b line) timing(t *analysis.Timing) line {
	deviation := t.Deviation()
	variance := deviation * deviation
	b = b.number(`"count":`, t.Count).number(`,"sum":`, t.Total).float(`,"sqr":`, variance*float64(t.Count-1)+t.Mean()*float64(t.Total), 'f', 0)
	return b.number(`,"min":`, t.Min).number(`,"max":`, t.Max).real(`,"mean":`, t.Mean()).real(`,"stddev":`, deviation).real(`,"variance":`, variance)
}

// real keeps a whole number from being read as an integer.
func (b line) real(before string, x float64) line {
	if x == math.Trunc(x) {
		return b.float(before, x, 'f', 1)
	}
	return b.float(before, x, 'f', -1)
}
