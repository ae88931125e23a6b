package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/internal/engine"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/load"
	"github.com/syncd-dev/syncd/internal/view"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/source"
)

type diffOptions struct {
	*specFlags
	name, agentNamespace string
	format               *formatFlag
}

func diffCommand(c *connection) *cobra.Command {
	o := &diffOptions{}
	cmd := &cobra.Command{
		Use:   "diff DIR",
		Short: "Show what a work tree would change and prune, writing nothing",
		Long: "Show what a work tree would change and prune, writing nothing. With --sync it renders by that Sync's settings, from its\n" +
			"path if DIR is the root of the repository, and prunes by its inventory. A run of syncd sync leaves no settings, so give\n" +
			"the same folder and flags. The exit status is 1 if there are differences.",
		Example: "  syncd diff . --sync shop",
		Args:    takesArguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := o.run(cmd, c, args[0])
			if err != nil && o.name == "" {
				return rewordedError{err}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&o.name, "sync", "", "Compare as the Sync, or the run of syncd sync, of this `name`")
	cmd.Flags().StringVar(&o.agentNamespace, "agent-namespace", "", "For a tenant's Sync: the agent's namespace, which holds the inventory")
	_ = cmd.RegisterFlagCompletionFunc("sync", c.completeSyncFlag)
	o.specFlags, o.format = addSpecFlags(cmd.Flags()), addFormatFlag(cmd, "text", "json", "yaml")
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command, c *connection, dir string) error {
	ctx, out, notes := cmd.Context(), newScreen(cmd.OutOrStdout()), newScreen(cmd.ErrOrStderr())
	cluster, err := c.connect(ctx)
	if err != nil {
		return err
	}
	sync, exists, err := o.findSync(ctx, cluster, c.namespace())
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, sync.Spec.Source.Path)); err != nil {
		sync.Spec.Source.Path = "" // DIR is the Sync's folder itself
	}
	o.over(&sync.Spec)
	hub := engine.HubConfig{Namespace: cmp.Or(o.agentNamespace, sync.Namespace), Watching: engine.PerNamespace}
	recipe := load.RecipeOf(sync, hub.Namespace != sync.Namespace)
	files, path, err := o.open(dir, recipe.Path)
	if err != nil {
		return err
	}
	recipe.Path = path
	loader, err := o.loader(len(recipe.Render.AllowedHosts) > 0)
	if err != nil {
		return err
	}
	e, err := startEngine(ctx, cluster, sync, hub, engine.Config{ReadOnly: true, Anonymous: o.name == ""})
	if err != nil {
		return err
	}
	defer e.close()
	if o.name != "" && !exists && !e.Remembers() {
		return unknownSync(sync.Namespace, sync.Name, nil)
	}
	result, err := e.render(ctx, loader, files, recipe, source.Request{})
	if err != nil {
		return err
	}
	printRemarks(notes, result)
	differences, err := e.Preview(ctx, load.Commit("", recipe, result))
	if err != nil {
		return err
	}
	return o.print(out, differences)
}

func (o *diffOptions) findSync(ctx context.Context, cluster *kube.Cluster, namespace string) (sync *v1alpha1.Sync, exists bool, err error) {
	name := o.name
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	if name != "" {
		if sync, err = kube.Syncs(cluster.Dynamic, namespace).Get(ctx, name); !apierrors.IsNotFound(err) {
			return sync, true, err
		}
	}
	sync = &v1alpha1.Sync{}
	sync.Namespace, sync.Name = namespace, name
	return sync, false, nil
}

func (o *diffOptions) print(out *screen, differences []engine.Difference) (err error) {
	if o.format.isData() {
		var text string
		text, err = o.format.encode(append([]engine.Difference{}, differences...))
		out.write(text)
	} else {
		for _, difference := range differences {
			err = cmp.Or(err, printDifference(out, difference))
		}
	}
	switch {
	case err != nil || out.err != nil:
		return cmp.Or(err, out.err)
	case slices.ContainsFunc(differences, func(difference engine.Difference) bool { return difference.Action == "Fail" }):
		return errors.New("some objects cannot be applied")
	case len(differences) > 0:
		return errDiffers
	}
	return nil
}

func printDifference(out *screen, difference engine.Difference) error {
	paint := map[string]func(string) string{"Create": out.Green, "Update": out.Yellow, "Keep": out.Dim, "Prune": out.Red, "Fail": out.Red}[difference.Action]
	heading := paint(strings.ToLower(difference.Action)) + " " + out.Bold(view.Text(object.Key(difference.Object).String()))
	if difference.Origin != "" {
		heading += "  " + out.Dim(view.Text(difference.Origin))
	}
	out.write(heading + "\n")
	if difference.Message != "" {
		out.write("  " + hang(difference.Message, "  ") + "\n")
	}
	if difference.Unconfirmed {
		out.line("  (compared locally, because a dry run is not allowed)")
	}
	return view.Diff{Minus: view.Live, Indent: "  ", Colour: out.Colour}.Write(out.out, difference.Fields)
}
