package agent

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncd-dev/syncd/internal/inventory"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/load"
	"github.com/syncd-dev/syncd/internal/notify"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/render"
	"github.com/syncd-dev/syncd/pkg/source"
)

// inputs gives a session what its Sync names, as far as the Sync may have it.
type inputs struct {
	session *session

	rendering sync.Mutex // guards state
	state     *inventory.RenderState

	mu sync.Mutex
	// permitted holds the objects that have been read since the last review.
	permitted map[object.Key]bool
}

// notifications are the usable targets of spec.notify, and what is wrong with the others.
type notifications struct {
	targets  []notify.Target
	warnings []string
}

func newInputs(s *session) *inputs {
	c := s.controller
	return &inputs{session: s, state: inventory.NewRenderState(c.cluster.Typed.CoreV1().Secrets(c.Hub.Namespace), s.id), permitted: map[object.Key]bool{}}
}

func (in *inputs) loader() *load.Loader {
	s, c := in.session, in.session.controller
	loader := &load.Loader{
		Sources: c.sources, Renderer: c.renderer, Read: in.read, Cluster: s.engine.Load().Cluster(), Discovery: c.hub.Discovery,
		AllowLocal: c.AllowLocal && !s.tenant,
	}
	if s.tenant {
		loader.Hosts = c.TenantHosts
	}
	return loader
}

// read asks once whether a tenant's account may read an object, and again after each review. Asking at each poll
// would not be silent.
func (in *inputs) read(ctx context.Context, kind, name string) (map[string][]byte, error) {
	s := in.session
	key := object.Key{Kind: kind, Namespace: s.sync().Namespace, Name: name}
	in.mu.Lock()
	permitted := in.permitted[key]
	in.mu.Unlock()
	// Values end up in objects. Credentials do not, and in the agent's own namespace they are the operator's to name.
	isValues := slices.ContainsFunc(s.sync().Spec.Render.Helm.ValuesFrom, func(from v1alpha1.ValuesSource) bool { return from.Kind == kind && from.Name == name })
	if (s.tenant || isValues) && !permitted {
		resource := schema.GroupVersionResource{Version: "v1", Resource: strings.ToLower(kind) + "s"}
		if err := s.engine.Load().MayRead(ctx, kube.Kind{Resource: resource}, key); err != nil {
			return nil, err
		}
	}
	in.mu.Lock()
	in.permitted[key] = true
	in.mu.Unlock()
	return s.controller.named.read(ctx, s, key)
}

// review has the account's rights checked anew.
func (in *inputs) review() {
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.permitted)
}

// releaseUnnamed stops watching what the spec no longer names.
func (in *inputs) releaseUnnamed(sync *v1alpha1.Sync) {
	named := map[object.Key]bool{}
	add := func(kind, name string) { named[object.Key{Kind: kind, Namespace: sync.Namespace, Name: name}] = true }
	spec := sync.Spec
	if spec.Source.SecretRef != nil {
		add(load.Secret, spec.Source.SecretRef.Name)
	}
	if spec.Source.Verify != nil {
		add(load.Secret, spec.Source.Verify.SecretRef.Name)
	}
	for _, from := range spec.Render.Helm.ValuesFrom {
		add(from.Kind, from.Name)
	}
	for _, ref := range spec.Render.Helm.SecretRefs {
		add(load.Secret, ref.Name)
	}
	for _, target := range spec.Notify {
		add(load.Secret, target.SecretRef.Name)
	}
	in.session.controller.named.release(in.session, named)
}

func (in *inputs) notifications(ctx context.Context, sync *v1alpha1.Sync) *notifications {
	loader, found := in.loader(), &notifications{}
	for i, spec := range sync.Spec.Notify {
		field := fmt.Sprintf("spec.notify[%d]", i)
		data, err := loader.Secret(ctx, field, spec.SecretRef.Name)
		if err != nil {
			found.warnings = append(found.warnings, err.Error())
			continue
		}
		target := notify.Target{Type: spec.Type, URL: strings.TrimSpace(string(data["url"])), IncludeValues: spec.IncludeValues, AllowHost: loader.AllowHost()}
		if err := target.Check(); err != nil {
			found.warnings = append(found.warnings, fmt.Sprintf("%s: Secret %s: %v", field, spec.SecretRef.Name, err))
		} else {
			found.targets = append(found.targets, target)
		}
	}
	return found
}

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
