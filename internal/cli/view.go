package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/view"
)

type viewFlags struct {
	compare   string
	port      uint16
	noBrowser bool
}

func viewCommand() *cobra.Command {
	var flags viewFlags
	cmd := &cobra.Command{
		Use:   "view TRACE...",
		Short: "Show a trace's timeline and overview in a browser",
		Long: `Serve a trace's timeline, overview and tables to a browser on this machine, or
at the end of an ssh tunnel, until Ctrl-C. The address holds a secret: whoever
has it, and can log in here, can read the trace.`,
		Example: "  roclens view run.rlens\n  roclens view ranks/ --port 8400\n  roclens view after.rlens --compare before.rlens",
		Args:    needs("a trace"),
		RunE:    func(_ *cobra.Command, args []string) error { return flags.serve(args) },
	}
	cmd.Flags().StringVar(&flags.compare, "compare", "", "an earlier `trace` to compare with")
	cmd.Flags().Uint16Var(&flags.port, "port", 0, "listen on this `port` of 127.0.0.1, and not on any free one")
	cmd.Flags().BoolVar(&flags.noBrowser, "no-browser", false, "do not open the desktop's browser")
	return cmd
}

func (flags *viewFlags) serve(args []string) error {
	server, err := view.Listen(flags.port, os.Stderr)
	if err != nil {
		return err
	}
	inputs, err := openTraces(args)
	if err != nil {
		return err
	}
	var compared []analysis.Input
	if flags.compare != "" {
		if compared, err = openTraces([]string{flags.compare}); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	handlers := view.Handlers(inputs, compared)

	fmt.Println(server.URL())
	host, _ := os.Hostname()
	fmt.Fprintf(os.Stderr, "To open it on another machine, first run there: ssh -N -L %d:127.0.0.1:%[1]d %s\nCtrl-C stops the server.\n", server.Port(), host)
	if !flags.noBrowser && view.HasLocalDisplay() {
		if err := server.OpenBrowser(); err != nil {
			fmt.Fprintln(os.Stderr, "No browser was opened:", err)
		}
	}
	return server.Serve(ctx, handlers)
}
