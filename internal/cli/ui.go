package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/ui"
)

type uiOptions struct {
	listen        string
	allNamespaces bool
}

func uiCommand(c *connection) *cobra.Command {
	var o uiOptions
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the drift report as a live, read-only web page on this machine",
		Args:  takesArguments(0, 0),
		RunE:  c.inSession(o.run),
	}
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:7963", "Loopback `address` to serve on; port 0 picks a free one")
	addAllNamespacesFlag(cmd, &o.allNamespaces)
	return cmd
}

func (o *uiOptions) run(ctx context.Context, s *session, _ []string) error {
	listener, err := ui.Listen(o.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	namespace := s.scope(o.allNamespaces)
	syncs, err := s.listSyncs(ctx, namespace)
	if err == nil && len(syncs) == 0 {
		err = s.wrongNamespace(ctx, namespace)
	}
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	feed, err := s.follow(ctx, namespace)
	if err != nil {
		return err
	}
	s.out.line("The drift report is at http://%s (Ctrl-C stops it)", listener.Addr())
	site := ui.Site{Feed: feed, Cluster: s.clusterName(), Namespace: namespace, Adviser: s.adviser()}
	return site.Serve(ctx, listener)
}

// clusterName is the kubeconfig's context, or the server's address.
func (s *session) clusterName() string {
	kubeconfig, err := s.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil || *s.flags.APIServer != "" {
		return timeline.MaskURLs(s.rest.Host)
	}
	return cmp.Or(*s.flags.Context, kubeconfig.CurrentContext, timeline.MaskURLs(s.rest.Host))
}
