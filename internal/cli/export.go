package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/formats/perfetto"
	"github.com/roclens/roclens/internal/outfile"
)

func exportCommand() *cobra.Command {
	var format, output string
	var force bool
	cmd := &cobra.Command{
		Use:   "export TRACE --format NAME -o FILE",
		Short: "Write a trace in another tool's format",
		Long: `Write a trace in another tool's format.

  perfetto  a timeline for ui.perfetto.dev: a track for each thread and stream,
            and arrows from launches to their kernels and copies`,
		Example: "  roclens export run.rlens --format perfetto -o run.pftrace",
		Args:    needs("a trace"),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case format != "perfetto":
				return fmt.Errorf("there is no format %q; the only format is perfetto", format)
			case output == "":
				return errors.New("name the file to write with -o")
			}
			return export(args, output, force)
		},
	}
	cmd.Flags().StringVar(&format, "format", "perfetto", "the `name` of the format")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace the file if it exists")
	return cmd
}

func export(args []string, output string, force bool) error {
	inputs, err := openTraces(args)
	if err != nil {
		return err
	}
	if len(inputs) > 1 {
		return fmt.Errorf("there are %d traces, whose clocks may differ: export one at a time", len(inputs))
	}
	file, err := outfile.Create(output, force, inputs[0].Path)
	if err != nil {
		return err
	}
	defer file.Discard()
	meter := showProgress(inputs, "exporting", perfetto.Bytes(inputs[0]))
	err = perfetto.Export(file, inputs[0].Reader)
	meter.Stop()
	if err := cmp.Or(readErrors(inputs), file.Explain(err)); err != nil {
		return err
	}
	warnOfLosses(inputs)
	return cmp.Or(file.Keep(), file.Explain(file.Close()))
}
