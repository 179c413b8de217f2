package cli

import (
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/internal/record"
	"github.com/roclens/roclens/internal/report"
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
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if _, simulated := os.LookupEnv("ROCLENS_SIM"); flags.sim && !simulated {
				*status, err = flags.recordInsideSim(args)
			} else {
				*status, err = flags.record(args)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "the trace `file` (default PROGRAM.rlens, or PROGRAM.2.rlens and so on)")
	cmd.Flags().BoolVarP(&flags.force, "force", "f", false, "replace the file given with -o if it exists")
	cmd.Flags().BoolVar(&flags.sim, "sim", false, "run the program on one virtual GPU (see roclens sim)")
	return runsProgram(cmd)
}

func (flags recordFlags) recordInsideSim(args []string) (proctree.Status, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	command := []string{self, "record", "--output", flags.output}
	if flags.force {
		command = append(command, "--force")
	}
	return defaultSimFlags.run(slices.Concat(command, []string{"--"}, args))
}

func (flags recordFlags) record(args []string) (proctree.Status, error) {
	program, err := proctree.Find(args)
	if err != nil {
		return 0, err
	}
	var file *outfile.File
	if flags.output != "" {
		file, err = outfile.Create(flags.output, flags.force, program.Path)
	} else {
		file, err = outfile.CreateNumbered(filepath.Base(program.Path), ".rlens")
	}
	if err != nil {
		return 0, err
	}
	defer file.Discard()
	result, err := record.Run(program, file, os.Stderr)
	if result == nil {
		return 0, err
	}
	// A closed standard error must not change how the program is seen to end.
	signal.Ignore(syscall.SIGPIPE)
	_ = report.Summary(os.Stderr, result.Summary, screenOf(os.Stderr))
	return result.Status, err
}
