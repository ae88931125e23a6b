package cli

import "github.com/spf13/cobra"

// applyingCommands are the commands that render or apply manifests.
func applyingCommands(*connection) []*cobra.Command {
	return nil
}
