package cli

import "github.com/spf13/cobra"

func sqlCommand() *cobra.Command {
	return &cobra.Command{Use: "sql", Short: "Ask a trace in SQL", Hidden: true}
}
