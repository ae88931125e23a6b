package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/syncd-dev/syncd/pkg/render/internal/job"
	"github.com/syncd-dev/syncd/pkg/render/internal/tree"
	"github.com/syncd-dev/syncd/pkg/render/internal/worker"
)

// A build is what a kustomization or a chart depended on, and what it gave besides objects.
type build struct {
	settings            string
	inputs              []input
	state               map[string][]byte
	warnings, sensitive []string
}

// An input is a call that a build made, and the fingerprint of its answer.
type input struct {
	call        job.Call
	fingerprint string
}

// A state holds the stable values of each release.
type state map[string]json.RawMessage

// runBuilds fills the nodes of r.builds and returns the new state. It builds one at a time, so that
// a single repository never holds every worker.
func (r *run) runBuilds(ctx context.Context) ([]byte, error) {
	if len(r.builds) == 0 {
		return r.State, nil
	}
	releases := state{}
	if len(r.State) > 0 && (json.Unmarshal(r.State, &releases) != nil || releases == nil) {
		return nil, errors.New("the stored random values of the charts are damaged; delete them, and the live values are adopted")
	}
	for _, t := range r.builds {
		if err := r.runBuild(ctx, t, releases); err != nil {
			return nil, err
		}
		if err := r.admit(t.node); err != nil {
			return nil, err
		}
		for release, values := range t.node.build.state {
			releases[release] = values
		}
	}
	if len(releases) == 0 {
		return nil, nil
	}
	return json.Marshal(releases)
}

func (r *run) runBuild(ctx context.Context, t task, releases state) error {
	j := r.job(t)
	settings, err := json.Marshal([]any{j, r.Helm.Credentials})
	if err != nil {
		return err
	}
	b := &build{settings: tree.Hash(settings)}
	if t.old != nil && t.old.build != nil && t.old.build.settings == b.settings && r.unchanged(ctx, t.old.build, releases) {
		*t.node = *t.old
		return nil
	}
	r.changed.Store(true)
	asked := map[job.Call]bool{}
	outcome, err := r.workers.Run(ctx, j, r.limits.Timeout, func(ctx context.Context, call job.Call) job.Reply {
		if call.Op == job.State {
			return job.Reply{Data: releases[call.Args[0]]}
		}
		reply := r.answer(ctx, call)
		if !asked[call] && call.Op != job.Live {
			asked[call] = true
			b.inputs = append(b.inputs, input{call, r.fingerprint(ctx, call, &reply)})
		}
		return reply
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path.Join(t.path, t.marker), err)
	}
	if outcome.Err != "" {
		return errors.New(outcome.Err)
	}
	b.state, b.warnings, b.sensitive = outcome.State, outcome.Warnings, outcome.Sensitive
	objects := make([]*Object, len(outcome.Objects))
	for i, object := range outcome.Objects {
		objects[i] = newObject(object, true)
	}
	if t.node.build = b; outcome.Skipped {
		t.node.skipped = t.path
	}
	t.node.setObjects(objects, t.old, r.Namespace)
	return nil
}

func (r *run) job(t task) job.Job {
	j := job.Job{Folder: t.real, Marker: t.marker, Nested: t.path != r.Path && t.path != path.Dir(r.Path), Namespace: r.Namespace, Limits: r.limits.job()}
	if t.marker == chartFile {
		j.ReleaseName, j.ValuesFiles = r.Helm.ReleaseName, r.Helm.ValuesFiles
		for _, values := range r.Helm.Values {
			j.Values = append(j.Values, job.Values(values))
		}
	}
	return j
}

// unchanged reports whether a build would get the same answers again. It asks in the build's own
// order and stops at the first difference, so it fetches nothing that the files no longer name.
func (r *run) unchanged(ctx context.Context, b *build, releases state) bool {
	for release, values := range b.state {
		if !bytes.Equal(releases[release], values) {
			return false
		}
	}
	ctx, cancel := worker.WithTimeout(ctx, r.limits.Timeout)
	defer cancel()
	return !slices.ContainsFunc(b.inputs, func(in input) bool { return r.fingerprint(ctx, in.call, nil) != in.fingerprint })
}
