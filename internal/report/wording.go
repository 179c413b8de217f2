package report

import (
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/advice"
	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/diff"
)

// This file gives the terminal's words to the viewer, which lays them out itself.

// Headline says what ran and how it ended. It needs no events.
func Headline(s *analysis.Summary) string { return headline(s)[0] }

// SummaryLines are the sentences before a summary's rankings, and its lines on a bad ending and on failed calls.
func SummaryLines(s *analysis.Summary, columns int) (facts, troubles []string) {
	if len(s.Sources) == 1 {
		troubles = endingLines(s.Sources[0], columns)
	}
	if len(s.Failures()) > 0 {
		troubles = append(troubles, warnings(s, columns)[1])
	}
	return slices.Concat(rankLines(s), gpuLines(s.GPUs()), domainLines(s, columns)), slices.DeleteFunc(troubles, func(line string) bool { return line == "" })
}

// ColumnHeading is a column's name without the unit that its cells have.
func ColumnHeading(column string) string { return Printable(humanHeading(column)) }

// CellText words a table's cell.
func CellText(unit analysis.Unit, cell analysis.Cell) string { return humanCell(unit, cell) }

// Verdict is the sentence before the findings.
func Verdict(a *advice.Advice) string { return verdict(a) }

// Caveats is the text after the findings. It may be empty.
func Caveats(a *advice.Advice) string { return strings.TrimSpace(caveats(a)) }

// FindingHeading is a finding's title and gain.
func FindingHeading(a *advice.Advice, f *advice.Finding) string { return headingOf(a, f) }

// DiffSide says what one side of a comparison is made of.
func DiffSide(name string, s *diff.Side) string { return sideLine(name, s) }

// DiffCells words a row under DiffHeadings.
func DiffCells(r *diff.Row) []string { return diffCells(r) }

// UnrecordedLine warns of a table that a query reads and that lacks something. It is empty if nothing is lacking.
func UnrecordedLine(table analysis.Definition, inputs []analysis.Input) string {
	missing := table.Unrecorded(inputs)
	if len(missing) == 0 {
		return ""
	}
	return "The table " + table.Name + " lacks what was not recorded: `roclens record --trace " + strings.Join(missing, ",") + "` gives it."
}
