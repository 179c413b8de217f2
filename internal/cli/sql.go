package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/query"
	"github.com/roclens/roclens/internal/report"
)

func sqlCommand() *cobra.Command {
	var schema bool
	var format tableFormat
	var window windowFlags
	cmd := &cobra.Command{
		Use:   "sql TRACE... QUERY",
		Short: "Ask traces in SQL",
		Long: `Run one SELECT, in SQLite's dialect, on the tables of 'roclens report'. If QUERY
is - or left out, it is read from standard input. Times are in nanoseconds, and
at(2.5) is the time 2.5 s after the start. Conditions on time and name skip the
parts of a trace that cannot match.`,
		Example: `  roclens sql --schema
  roclens sql run.rlens "SELECT name, count(*) FROM dispatches WHERE start_ns BETWEEN at(2) AND at(3) GROUP BY name"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if schema {
				return printSchema(args, format)
			}
			paths, sql, err := splitQuery(args)
			if err != nil {
				return fmt.Errorf("%w; the usage is %s", err, cmd.UseLine())
			}
			inputs, err := window.open(paths)
			if err != nil {
				return err
			}
			return query.Run(cmd.Context(), inputs, sql, 0, func(result *query.Result) error { return printResult(inputs, result, format) })
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "list the tables and their columns")
	format.add(cmd)
	window.add(cmd)
	return cmd
}

// splitQuery takes the last argument as the query, unless it is a file or looks like one.
func splitQuery(args []string) (paths []string, sql string, err error) {
	if len(args) == 0 {
		return nil, "", errors.New("name a trace and a query")
	}
	paths, sql = args[:len(args)-1], args[len(args)-1]
	forgotten := exists(sql) || !strings.ContainsAny(sql, " \t\n(*") && (len(paths) == 0 || filepath.Ext(sql[min(1, len(sql)):]) != "")
	switch {
	case slices.ContainsFunc(paths, func(path string) bool {
		return strings.HasPrefix(strings.ToLower(path)+" ", "select ") && !exists(path)
	}):
		return nil, "", errors.New("give one query, in quotes, after the traces")
	case forgotten && filepath.Ext(sql) == ".sql":
		return nil, "", fmt.Errorf("give a file of SQL on standard input, as in < %s", sql)
	case forgotten:
		paths, sql = args, ""
	case len(paths) == 0:
		return nil, "", errors.New("name a trace before the query")
	}
	if sql == "-" || forgotten && !term.IsTerminal(int(os.Stdin.Fd())) {
		text, err := io.ReadAll(os.Stdin)
		if err != nil {
			return nil, "", err
		}
		sql = strings.TrimPrefix(string(text), "\ufeff")
	}
	if strings.TrimSpace(sql) == "" {
		return nil, "", errors.New("give a query after the traces, or on standard input")
	}
	return paths, sql, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func printSchema(paths []string, format tableFormat) (err error) {
	var inputs []analysis.Input
	if len(paths) > 0 {
		if inputs, err = openTraces(paths); err != nil {
			return err
		}
	}
	return printValues(report.Values{Columns: []analysis.Column{{Name: "table"}, {Name: "columns"}}, Rows: slices.Values(query.Schema(inputs))}, format)
}

func printResult(inputs []analysis.Input, result *query.Result, format tableFormat) error {
	if analysis.Simulated(inputs) && format == forPeople {
		fmt.Println(report.SimulatedNotice)
	} else if analysis.Simulated(inputs) {
		fmt.Fprintln(os.Stderr, report.SimulatedNotice)
	}
	err := printValues(report.Values{Columns: result.Columns, Rows: result.Rows}, format)
	for _, table := range result.Tables {
		if line := report.UnrecordedLine(table, inputs); line != "" {
			fmt.Fprintln(os.Stderr, line)
		}
	}
	warnOfLosses(inputs)
	return err
}

func printValues(values report.Values, format tableFormat) error {
	switch format {
	case "csv":
		return values.CSV(os.Stdout)
	case "json":
		return values.JSON(os.Stdout)
	}
	return values.Terminal(os.Stdout, screenOf(os.Stdout))
}
