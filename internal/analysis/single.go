package analysis

import "github.com/roclens/roclens/trace"

// Counter returns a function that is like Add for one name, but looks it up only once.
func (ts *Timings) Counter(name string) func(start, end int64) { return ts.of(name).add }

// StackLines spells out a stack as the tables do, innermost first.
func StackLines(c *trace.Catalog, innermost trace.FrameID) []string {
	lines := []string{}
	for id := innermost; id > 0; id = c.Frame(id).Caller {
		lines = append(lines, frameWithLine(c.Frame(id)))
	}
	return lines
}
