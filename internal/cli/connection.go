package cli

import (
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
)

const defaultNamespace = "syncd-system"

// connection holds kubectl's connection flags.
type connection struct {
	flags *genericclioptions.ConfigFlags
}

func newConnection(flags *pflag.FlagSet) *connection {
	c := &connection{flags: genericclioptions.NewConfigFlags(false)}
	c.flags.CacheDir = nil // syncd keeps no discovery cache, and `run` has a flag of that name
	c.flags.AddFlags(flags)
	flags.Lookup("namespace").Usage = "Namespace of the Syncs (default " + defaultNamespace + ")"
	return c
}

// namespace is the value of -n, or the agent's usual namespace.
func (c *connection) namespace() string {
	if *c.flags.Namespace == "" {
		return defaultNamespace
	}
	return *c.flags.Namespace
}

// config returns the cluster's address and credentials, with the client's own rate limit off.
func (c *connection) config() (*rest.Config, error) {
	config, err := c.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("no cluster to talk to: %w; set KUBECONFIG or pass --kubeconfig", err)
	}
	config.QPS = -1
	config.UserAgent = "syncd"
	return config, nil
}
