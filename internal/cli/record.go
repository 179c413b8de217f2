package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/internal/record"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/internal/sim"
)

type recordFlags struct {
	output     string
	force, sim bool
}

func recordCommand(status *proctree.Status) *cobra.Command {
	var flags recordFlags
	cmd := &cobra.Command{
		Use:   "record [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program and record its kernels, copies, HIP calls and ranges",
		Long: `Run a program and record the kernels, copies, HIP calls and ROCTx ranges of its
whole process tree. A summary goes to standard error, and roclens exits as the
program did.`,
		Example: "  roclens record -o run.rlens -- ./app --size 4096\n  roclens record --sim -- ./app",
	}
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "the trace `file` (default PROGRAM.rlens, or PROGRAM.2.rlens and so on)")
	cmd.Flags().BoolVarP(&flags.force, "force", "f", false, "replace the file given with -o if it exists")
	cmd.Flags().BoolVar(&flags.sim, "sim", false, "run the program on one virtual GPU (see roclens sim)")
	return runsProgram(cmd, status, flags.record)
}

func (flags *recordFlags) record(program proctree.Program) (status proctree.Status, err error) {
	_, insideSim := os.LookupEnv("ROCLENS_SIM")
	options := record.Options{Program: program, Start: program.Start, Simulated: insideSim || flags.sim, Log: os.Stderr}
	if flags.output != "" {
		options.File, err = outfile.Create(flags.output, flags.force, program.Path)
	} else {
		options.File, err = outfile.CreateNumbered(filepath.Base(program.Path), ".rlens")
	}
	if err != nil {
		return 0, err
	}
	defer options.File.Discard()

	finishSim := func() error { return nil }
	if flags.sim && !insideSim {
		machine := sim.New(sim.Options{Model: defaultModel, Log: os.Stderr})
		options.Start = func(env []string) (*proctree.Tree, error) { return machine.Start(program, env) }
		finishSim = machine.Finish
	}
	result, err := record.Run(options)
	if result == nil {
		return 0, err
	}
	_ = report.Summary(os.Stderr, result.Summary, screenOf(os.Stderr)) // standard error may be closed
	return result.Status, cmp.Or(finishSim(), afterRun(err))
}
