package report

import "github.com/roclens/roclens/internal/analysis"

// Field words one cell and its heading as the terminal's tables do.
func Field(c analysis.Column, cell analysis.Cell) (heading, value string) {
	return humanHeading(c.Name), humanCell(c.Unit, cell)
}
