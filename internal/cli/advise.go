package cli

import "github.com/spf13/cobra"

func adviseCommand() *cobra.Command {
	return &cobra.Command{Use: "advise", Short: "Say what is slow, and what to try", Hidden: true}
}
