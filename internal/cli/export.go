package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/perfetto"
	"github.com/roclens/roclens/internal/formats/pprof"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/trace"
)

type exportFormat struct {
	name, help string
	merges     bool                      // it takes several traces
	bytes      func(*trace.Reader) int64 // that write will read
	write      func(io.Writer, []analysis.Input) error
}

// The first is the default.
var exportFormats = []exportFormat{
	{name: "perfetto", help: "a timeline for ui.perfetto.dev, with arrows from launches to their work", bytes: perfetto.Bytes,
		write: func(w io.Writer, inputs []analysis.Input) error { return perfetto.Export(w, inputs[0].Reader) }},
	{name: "pprof", help: "a flame graph of GPU time by host stack or range; adds traces up", bytes: pprof.Bytes,
		write: pprof.Export, merges: true},
}

func exportCommand() *cobra.Command {
	var name, output string
	var force bool
	cmd := &cobra.Command{
		Use:   "export TRACE... --format NAME -o FILE",
		Short: "Write a trace in another tool's format",
		Long:  "Write a trace in another tool's format.\n",
		Example: `  roclens export run.rlens --format perfetto -o run.pftrace
  roclens export run.rlens --format pprof -o run.pprof`,
		Args: needs("a trace"),
		RunE: func(_ *cobra.Command, args []string) error {
			format, err := findExportFormat(name)
			if err != nil {
				return err
			}
			if output == "" {
				return errors.New("name the file to write with -o")
			}
			return export(format, args, output, force)
		},
	}
	for _, f := range exportFormats {
		cmd.Long += fmt.Sprintf("\n  %-8s  %s", f.name, f.help)
	}
	cmd.Flags().StringVar(&name, "format", exportFormats[0].name, "the `name` of the format")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace the file if it exists")
	return cmd
}

func findExportFormat(name string) (exportFormat, error) {
	var names []string
	for _, f := range exportFormats {
		if f.name == name {
			return f, nil
		}
		names = append(names, f.name)
	}
	return exportFormat{}, fmt.Errorf("there is no format %q; the formats are %s", name, strings.Join(names, ", "))
}

func export(format exportFormat, args []string, output string, force bool) error {
	inputs, err := openTraces(args)
	if err != nil {
		return err
	}
	if len(inputs) > 1 && !format.merges {
		return fmt.Errorf("there are %d traces, whose clocks may differ: export one at a time", len(inputs))
	}
	var paths []string
	var bytes int64
	for _, in := range inputs {
		paths, bytes = append(paths, in.Path), bytes+format.bytes(in.Reader)
	}
	file, err := outfile.Create(output, force, paths...)
	if err != nil {
		return err
	}
	defer file.Discard()
	meter := showProgress(inputs, "exporting", bytes)
	err = format.write(file, inputs)
	meter.Stop()
	if err := cmp.Or(readErrors(inputs), file.Explain(err)); err != nil {
		return err
	}
	warnOfLosses(inputs)
	return cmp.Or(file.Keep(), file.Explain(file.Close()))
}
