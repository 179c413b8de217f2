package timeline

import (
	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// Origin is the time of the traces that the timeline calls 0: the start of the earliest run, or of an event before that.
// It reads nothing.
func Origin(inputs []analysis.Input) int64 {
	origin := trace.Always.To
	for _, in := range inputs {
		if start := in.Beginning(); start != 0 {
			origin = min(origin, start)
		}
	}
	if origin == trace.Always.To {
		return 0
	}
	return origin
}
