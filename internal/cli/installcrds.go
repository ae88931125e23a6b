package cli

import (
	"github.com/spf13/cobra"

	"github.com/syncd-dev/syncd/internal/crds"
)

func installCRDsCommand(c *connection) *cobra.Command {
	return &cobra.Command{
		Use:   "install-crds",
		Short: "Install or upgrade syncd's CRDs, never downgrading them",
		Args:  takesArguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := c.connect(cmd.Context()); err != nil {
				return err
			}
			config, err := c.config()
			if err == nil {
				err = crds.Upgrade(cmd.Context(), config)
			}
			if err != nil {
				return err
			}
			out := newScreen(cmd.OutOrStdout())
			out.line("The CRDs are up to date.")
			return out.err
		},
	}
}
