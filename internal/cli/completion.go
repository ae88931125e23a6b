package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/view"
)

// A shell that hangs on Tab is worse than one that offers nothing.
const completionTimeout = 3 * time.Second

// complete offers what the cluster gives. It is silent about failures, as a shell has nowhere to show them.
func (c *connection) complete(cmd *cobra.Command, typed string, list func(context.Context, *session) []string) ([]string, cobra.ShellCompDirective) {
	s, err := c.newSession(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	words := slices.DeleteFunc(list(ctx, s), func(word string) bool { return !strings.HasPrefix(word, typed) || view.Text(word) != word })
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}

func (c *connection) completeSyncFlag(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.complete(cmd, typed, func(ctx context.Context, s *session) (names []string) {
		syncs, _ := s.listSyncs(ctx, s.namespace())
		for _, sync := range syncs {
			names = append(names, sync.Name)
		}
		return names
	})
}

func (c *connection) completeSyncArg(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.completeSyncFlag(cmd, args, typed)
}

// completeSyncIDs is for the commands whose -n is not the Sync's namespace.
func (c *connection) completeSyncIDs(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.complete(cmd, typed, func(ctx context.Context, s *session) (ids []string) {
		syncs, _ := listWhereAllowed(ctx, s, kube.Syncs, s.namespace(), "")
		for _, sync := range syncs {
			ids = append(ids, strings.TrimPrefix(kube.SyncID(sync), defaultNamespace+"/"))
		}
		return ids
	})
}

func (c *connection) completeDrifted(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.complete(cmd, typed, func(ctx context.Context, s *session) (words []string) {
		if len(args) > 0 {
			return nil
		}
		all, _ := cmd.Flags().GetBool("all-namespaces")
		reports, _ := kube.Reports(s.client, s.scope(all)).List(ctx, metav1.ListOptions{})
		for _, report := range reports {
			words = append(words, strings.ToLower(report.Object.Kind)+"/"+report.Object.Name)
		}
		return words
	})
}

// completeOwned offers the objects that a session lists, in the namespace of -n if it is given.
func (c *connection) completeOwned(list func(*session, context.Context, string, string) ([]ownedObject, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return c.complete(cmd, typed, func(ctx context.Context, s *session) (words []string) {
			if len(args) > 0 {
				return nil
			}
			objects, _ := list(s, ctx, s.namespace(), "")
			for _, o := range objects {
				switch kind := strings.ToLower(o.key.Kind); {
				case o.key.Namespace == *c.flags.Namespace || o.key.Namespace == "":
					words = append(words, kind+"/"+o.key.Name)
				case *c.flags.Namespace == "":
					words = append(words, kind+"/"+o.key.Namespace+"/"+o.key.Name)
				}
			}
			return words
		})
	}
}

func completeStates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	names := make([]string, len(timeline.States))
	for i, state := range timeline.States {
		names[i] = string(state)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
