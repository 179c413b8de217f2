package rocprof

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/roclens/roclens/internal/names"
)

var statisticsHeader = []string{"Name", "Calls", "TotalDurationNs", "AverageNs", "Percentage"}

// statistics adds up a table's rows, so that the two always agree.
type statistics struct {
	index names.Index
	rows  []total
	sum   int64
}

type total struct {
	name               string
	calls, nanoseconds int64
}

func (s *statistics) add(name string, nanoseconds int64) {
	i := s.index.Number(name)
	if i == len(s.rows) {
		s.rows = append(s.rows, total{name: name})
	}
	s.rows[i].calls++
	s.rows[i].nanoseconds += nanoseconds
	s.sum += nanoseconds
}

func (s *statistics) write(file *textFile) {
	file.add([]byte(`"` + strings.Join(statisticsHeader, `","`) + "\"\n"))
	slices.SortFunc(s.rows, func(a, b total) int {
		return cmp.Or(cmp.Compare(b.nanoseconds, a.nanoseconds), cmp.Compare(a.name, b.name))
	})
	for _, t := range s.rows {
		share := float64(t.nanoseconds) * 100 / float64(max(s.sum, 1))
		file.keep(fmt.Appendf(file.buffer, "%s,%d,%d,%d,%s\n", quoteCSV(t.name), t.calls, t.nanoseconds, t.nanoseconds/t.calls, pythonFloat(share)))
	}
}

// pythonFloat prints a percentage as Python does.
func pythonFloat(x float64) string {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
