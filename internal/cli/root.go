// Package cli is the syncd command line. Commands print tables for people and JSON or YAML for programs, and exit
// with 0 when all is well, 1 on differences or a failed sync, and 2 on an error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/syncd-dev/syncd/pkg/redact"
)

// errDiffers ends a command with status 1 and no further message. Wrap it to add one.
var errDiffers = errors.New("")

// Main runs a command line and returns its exit status.
func Main(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if message := err.Error(); message != "" {
		_, _ = fmt.Fprintln(errOut, "syncd:", redact.New().Text(message))
	}
	if errors.Is(err, errDiffers) {
		return 1
	}
	return 2
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "syncd",
		Short:         "Keep a cluster equal to Git, and report who changed what",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cluster := newConnection(root.PersistentFlags())
	root.AddCommand(applyingCommands(cluster)...)
	return root
}
