package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/roclens/roclens/internal/analysis"
)

const maxStatisticsRows = 200

// Statistics sums up the events that touch a span, each with its whole duration. As in the tables, an unfinished one is only counted.
func (t *Timeline) Statistics(ctx context.Context, request StatisticsRequest) (Statistics, error) {
	if err := request.check(); err != nil {
		return Statistics{}, err
	}
	c, byKind, counters := cursor{ctx: ctx}, map[string]*analysis.Timings{}, map[*section][]func(start, end int64){}
	for _, id := range distinct(request.Tracks) {
		tr, err := t.awaitTrack(ctx, id)
		if err != nil {
			return Statistics{}, err
		} else if tr == nil || tr.class == busyClass {
			continue
		}
		kind := classes[tr.class].kind
		if byKind[kind] == nil {
			byKind[kind] = analysis.NewTimings(nameRoom)
		}
		if counters[tr.section] == nil {
			counters[tr.section] = make([]func(start, end int64), len(tr.section.names))
		}
		timings, byName := byKind[kind], counters[tr.section]
		for _, r := range tr.rows {
			c.touching(r, request.interval(), func(e *event) {
				start, end := e.start+1, e.end+1 // since an end of 0 is none
				if e.flags&Unfinished != 0 {
					end = 0
				}
				if int(e.name) >= len(byName) {
					timings.Add(c.name(tr.section, e.name), start, end)
					return
				}
				if byName[e.name] == nil {
					byName[e.name] = timings.Counter(c.name(tr.section, e.name))
				}
				byName[e.name](start, end)
			})
		}
	}
	return ranked(byKind), c.err
}

func ranked(byKind map[string]*analysis.Timings) Statistics {
	rows := []StatisticsRow{}
	for kind, timings := range byKind {
		for _, t := range timings.Ranked() {
			rows = append(rows, StatisticsRow{kind, t.Name, t.Count, t.Total, t.Mean(), t.Min, t.Max})
		}
	}
	slices.SortStableFunc(rows, func(a, b StatisticsRow) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Track, b.Track))
	})
	shown := min(len(rows), maxStatisticsRows)
	return Statistics{rows[:shown], len(rows) - shown}
}
