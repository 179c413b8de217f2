// Package cli is roclens's command line: a file for each command.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/internal/report"
)

// Commands that run a program exit as it did. Like env and timeout, they keep 125 for their own failures.
const (
	exitFailure       = 1
	exitRunnerFailure = 125
)

// Main runs the command in os.Args, and returns how this process should end.
func Main() proctree.Status {
	var status proctree.Status
	root := &cobra.Command{
		Use:           "roclens",
		Short:         "A GPU profiler for AMD ROCm",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	runners := []*cobra.Command{recordCommand(&status), simCommand(&status)}
	root.AddCommand(append(runners, reportCommand(), exportCommand())...)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})

	cmd, err := root.ExecuteC()
	if err == nil {
		return status
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", cmd.CommandPath(), err)
	if notStarted, ok := errors.AsType[*proctree.StartError](err); ok {
		return proctree.Exited(notStarted.ExitCode())
	}
	switch {
	case status != 0:
		return status
	case cmd == runners[0] || cmd == runners[1]:
		return proctree.Exited(exitRunnerFailure)
	}
	return proctree.Exited(exitFailure)
}

// runsProgram makes a command take a program and its arguments, whose flags are not ours.
func runsProgram(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().SetInterspersed(false)
	cmd.DisableFlagsInUseLine = true
	cmd.Args = needs("a program to run")
	return cmd
}

func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s: %s", what, cmd.UseLine())
		}
		return nil
	}
}

func screenOf(f *os.File) report.Screen {
	width, height, _ := term.GetSize(int(f.Fd())) // zero if it is not a terminal
	return report.Screen{Width: width, Height: height}
}
