package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/internal/sim"
)

type simFlags struct {
	gpus       int
	kernelTime string
	ledger     string
	force      bool
}

var defaultSimFlags = simFlags{gpus: 1}

func simCommand(status *proctree.Status) *cobra.Command {
	flags := defaultSimFlags
	cmd := &cobra.Command{
		Use:   "sim [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a ROCm program on a virtual GPU",
		Long: `Run a program on virtual gfx90a GPUs, with AMD's unmodified runtimes and no
privileges. Copies and fills move real bytes. The program's own kernels are not
executed: each only takes a modelled time, so their results are missing.`,
		Example: "  roclens sim -- rocminfo\n  roclens sim --gpus 4 --ledger ran.jsonl -- roclens record -- ./app",
		RunE: func(_ *cobra.Command, args []string) (err error) {
			*status, err = flags.run(args)
			return err
		},
	}
	cmd.Flags().IntVar(&flags.gpus, "gpus", flags.gpus, fmt.Sprintf("the `number` of GPUs, from 1 to %d", sim.MaxGPUs))
	cmd.Flags().StringVar(&flags.kernelTime, "kernel-time", "", "the `time` that each kernel takes, such as 50us (default: by its grid)")
	cmd.Flags().StringVar(&flags.ledger, "ledger", "", "write each kernel, copy and fill that ran to this `file`, as JSON lines")
	cmd.Flags().BoolVarP(&flags.force, "force", "f", false, "replace the ledger if it exists")
	return runsProgram(cmd)
}

func (flags simFlags) options() (options sim.Options, err error) {
	options = sim.Options{GPUs: flags.gpus, KernelTime: -1, Log: os.Stderr}
	if flags.gpus < 1 || flags.gpus > sim.MaxGPUs {
		return options, fmt.Errorf("--gpus must be from 1 to %d, not %d", sim.MaxGPUs, flags.gpus)
	}
	if flags.kernelTime != "" {
		if options.KernelTime, err = time.ParseDuration(flags.kernelTime); err != nil || options.KernelTime < 0 || options.KernelTime > 24*time.Hour {
			return options, fmt.Errorf("--kernel-time must be a time from 0 to 24h, such as 50us or 2ms, not %q", flags.kernelTime)
		}
	}
	return options, nil
}

func (flags simFlags) run(args []string) (proctree.Status, error) {
	options, err := flags.options()
	if err != nil {
		return 0, err
	}
	program, err := proctree.Find(args)
	if err != nil {
		return 0, err
	}
	if flags.ledger == "" {
		return sim.Run(program, options)
	}
	ledger, err := outfile.Create(flags.ledger, flags.force, program.Path)
	if err != nil {
		return 0, err
	}
	defer ledger.Discard()
	options.Ledger = ledger
	status, err := sim.Run(program, options)
	if err == nil || errors.Is(err, sim.ErrUnsupported) {
		err = errors.Join(err, ledger.Keep(), ledger.Close())
	}
	return status, err
}
