package report

import (
	"fmt"
	"io"

	"github.com/roclens/roclens/internal/doctor"
)

// Checks writes the doctor's results, and returns how many problems they have.
func Checks(w io.Writer, checks []doctor.Check) (problems int) {
	for _, c := range checks {
		if len(c.Findings) == 0 {
			fmt.Fprintf(w, "ok       %s\n", Printable(c.Good))
		}
		for _, f := range c.Findings {
			fmt.Fprintf(w, "PROBLEM  %s\n         %s\n", Printable(f.Problem), Printable(f.Remedy))
		}
		problems += len(c.Findings)
	}
	return problems
}
