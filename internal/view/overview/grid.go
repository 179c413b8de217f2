package overview

import (
	"math"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/internal/symbol"
)

// The bounds of a Grid.
const (
	defaultRows = 200
	mostRows    = 2000
	longestCell = 4000    // in bytes
	mostText    = 8 << 20 // in bytes
)

// A Grid is the first rows of a table or result, worded as in the terminal.
type Grid struct {
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// More says that rows were left out. Total counts all, and is 0 where they were not counted.
	More  bool     `json:"more"`
	Total int      `json:"total"`
	Notes []string `json:"notes"`

	text   int
	labels map[string]string
}

// A Column is of the kind text, number or time. The terminal leaves out the Detail.
type Column struct {
	Name    string `json:"name"`
	Heading string `json:"heading"`
	Kind    string `json:"kind"`
	Detail  bool   `json:"detail"`
}

// A Row has a Cell for each column.
type Row []Cell

// A Cell has a Value if it is a number, and a Label if it is a kernel's name that can be shortened.
type Cell struct {
	Text  string   `json:"text"`
	Value *float64 `json:"value,omitempty"`
	Label string   `json:"label,omitempty"`
}

func newGrid(columns []analysis.Column) *Grid {
	g := &Grid{Rows: []Row{}, Notes: []string{}, labels: map[string]string{}}
	for _, c := range columns {
		kind := "number"
		if isText(c.Unit) {
			kind = "text"
		} else if c.Unit == analysis.Time {
			kind = "time"
		}
		g.Columns = append(g.Columns, Column{c.Name, report.ColumnHeading(c.Name), kind, c.Detail})
	}
	return g
}

func isText(unit analysis.Unit) bool { return unit == analysis.Text || unit == analysis.Symbol }

// cell takes a value that is NaN where there is none.
func (g *Grid) cell(unit analysis.Unit, text string, value float64) Cell {
	c := Cell{Text: text}
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		c.Value = &value
	}
	if unit == analysis.Symbol && len(text) > labelWidth {
		if g.labels[text] == "" {
			g.labels[text] = symbol.Shorten(text, labelWidth)
		}
		c.Label = g.labels[text]
	}
	if len(text) > longestCell {
		c.Text = string([]rune(text[:longestCell])) + "…"
	}
	g.text += len(c.Text) + 1
	return c
}

// add reports whether there is room for another row.
func (g *Grid) add(row Row) bool {
	g.Rows = append(g.Rows, row)
	return g.text < mostText
}

// valueOf makes a time small enough for the page's numbers to hold.
func (o *Overview) valueOf(unit analysis.Unit, number int64) float64 {
	if unit == analysis.Time {
		number -= o.origin
	}
	return float64(number)
}

func rowLimit(asked int) int {
	if asked <= 0 {
		return defaultRows
	}
	return min(asked, mostRows)
}
