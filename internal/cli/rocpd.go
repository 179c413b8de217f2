package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/roclens/roclens/internal/compat/rocpd"
)

func rocpdCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rocpd convert|summary|query -i TRACE...", Short: "Convert, total or query traces with the flags of AMD's rocpd", DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return rocpd.Run(args, os.Stdout, warnOfLosses) },
	}
}
