package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/report"
)

func reportCommand() *cobra.Command {
	var table, format string
	cmd := &cobra.Command{
		Use:   "report TRACE...",
		Short: "Print the summary of traces, or one table",
		Long: `Print the summary of one or more traces, or one of their tables. A TRACE is a
.rlens file, another profiler's trace, or a folder of them. CSV and JSON have
every column, with times in nanoseconds and names in full.`,
		Example: "  roclens report run.rlens\n  roclens report run.rlens --table dispatches --format csv",
		Args:    needs("a trace"),
		RunE: func(_ *cobra.Command, args []string) error {
			if format != "table" && format != "csv" && format != "json" {
				return fmt.Errorf("there is no format %q; the formats are table, csv, json", format)
			}
			inputs, err := openTraces(args)
			if err != nil {
				return err
			}
			if table == "" {
				return printSummary(inputs, format)
			}
			return printTable(inputs, table, format)
		},
	}
	cmd.Flags().StringVar(&table, "table", "", "the `name` of a table: "+analysis.TableNames())
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	return cmd
}

func printSummary(inputs []analysis.Input, format string) error {
	needs := analysis.NeedAllEvents
	switch format {
	case "csv":
		return errors.New("a CSV file holds one table: add --table with one of " + analysis.TableNames())
	case "json":
		needs |= analysis.NeedQuantiles
	}
	meter := showProgress(inputs, "reading", needs.Bytes(inputs))
	summary := analysis.Summarize(inputs, needs)
	meter.Stop()
	if err := readErrors(inputs); err != nil {
		return err
	}
	if format == "json" {
		return report.SummaryJSON(os.Stdout, summary)
	}
	return report.Summary(os.Stdout, summary, screenOf(os.Stdout))
}

func printTable(inputs []analysis.Input, name, format string) error {
	definition, err := analysis.FindTable(name)
	if err != nil {
		return err
	}
	meter := showProgress(inputs, "reading", definition.Needs.Bytes(inputs))
	table, screen := definition.Table(inputs), screenOf(os.Stdout)
	if screen.Width > 0 { // the rows are about to go where the meter is
		meter.Stop()
	}
	write := map[string]func(io.Writer, analysis.Table) error{
		"csv":   report.CSV,
		"json":  report.JSON,
		"table": func(w io.Writer, t analysis.Table) error { return report.Terminal(w, t, screen) },
	}[format]
	if format == "table" && analysis.Simulated(inputs) {
		fmt.Println(report.SimulatedNotice)
	}
	empty, rows := true, table.Rows
	table.Rows = func(yield func([]analysis.Cell) bool) {
		rows(func(row []analysis.Cell) bool {
			empty = false
			return yield(row)
		})
	}
	err = write(os.Stdout, table)
	meter.Stop()
	if why := definition.WhyEmpty(inputs); empty && why != "" {
		fmt.Fprintln(os.Stderr, why)
	}
	if name != "losses" {
		warnOfLosses(inputs)
	}
	return cmp.Or(readErrors(inputs), err)
}
