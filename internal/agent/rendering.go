package agent

import (
	"context"
	"io/fs"

	"github.com/syncd-dev/syncd/internal/load"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/render"
	"github.com/syncd-dev/syncd/pkg/source"
)

// fetchRevision fetches one commit, which needs no network while it is in the cache.
func (in *inputs) fetchRevision(ctx context.Context, recipe load.Recipe, revision string) (*source.Snapshot, source.Request, error) {
	loader := in.loader()
	request, err := loader.Request(ctx, v1alpha1.Source{URL: recipe.URL, Ref: revision, SecretRef: recipe.SecretRef})
	if err != nil {
		return nil, request, err
	}
	snapshot, err := loader.Sources.Fetch(ctx, request)
	return snapshot, request, err
}

func (in *inputs) files(ctx context.Context, revision string) (fs.FS, error) {
	snapshot, _, err := in.fetchRevision(ctx, load.RecipeOf(in.session.sync(), in.session.tenant), revision)
	if err != nil {
		return nil, err
	}
	return snapshot.FS, nil
}

// render uses the charts' stored random values.
func (in *inputs) render(ctx context.Context, files fs.FS, recipe load.Recipe, request source.Request, previous *render.Result) (*render.Result, error) {
	in.rendering.Lock()
	defer in.rendering.Unlock()
	var state []byte
	err := in.session.controller.inTurn(ctx, func() (err error) {
		state, err = in.state.Get(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	result, err := in.loader().Render(ctx, files, recipe, request, state, previous)
	if err != nil {
		return nil, err
	}
	if !result.Reused {
		in.session.controller.metrics.Renders.Inc()
	}
	return result, nil
}

// keep stores a render's new random values, which must happen before anything that holds them is applied.
func (in *inputs) keep(ctx context.Context, result *render.Result) error {
	in.rendering.Lock()
	defer in.rendering.Unlock()
	return in.state.Put(ctx, result.State)
}
