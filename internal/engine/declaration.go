package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/report"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/render"
)

// Commit is a finished render.
type Commit struct {
	Revision string
	Objects  []*render.Object
	// DefaultNamespace is for the objects that name none.
	DefaultNamespace string
	// Sensitive holds the values that reached the render from Secrets.
	Sensitive []string
	// Recipe is stored once the commit is applied, so that the caller can render it again after a restart.
	Recipe string
	// Teardown marks the empty commit of a Sync that is being deleted with its objects.
	Teardown bool
}

// declaration is a Commit resolved against the cluster's kinds. It does not change.
type declaration struct {
	*Commit
	catalog *kube.Catalog
	// objects are the targets that are no hooks and are not skipped.
	objects        []*target
	hooks, skipped []*target
	// byKey has every target that has a name.
	byKey    map[object.Key]*target
	bySource map[*render.Object]*target
	scaled   []object.Key
	// syncs are the Syncs that the commit declares, as "namespace/name".
	syncs []string
	// digest changes exactly when the rendered objects do.
	digest     string
	unresolved bool
	secrets    func() report.Secrets
}

// declare resolves a commit. It reuses the targets of the objects that the previous one had too.
func (e *Engine) declare(commit *Commit) (*declaration, error) {
	started := time.Now()
	previous := e.declared.Load()
	catalog, err := e.hub.Discovery.Catalog(e.ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	if previous != nil && previous.Commit == commit && previous.catalog == catalog && !previous.unresolved {
		return previous, nil
	}
	d, err := e.resolve(commit, catalog, previous)
	if err == nil && d.unresolved {
		if catalog, err = e.hub.Discovery.Catalog(e.ctx, started); err == nil {
			d, err = e.resolve(commit, catalog, d)
		}
	}
	if err != nil {
		return nil, err
	}
	d.secrets = secretsOf(d, previous)
	e.declared.Store(d)
	return d, nil
}

func (e *Engine) resolve(commit *Commit, catalog *kube.Catalog, previous *declaration) (*declaration, error) {
	d := &declaration{
		Commit: commit, catalog: catalog, objects: make([]*target, 0, len(commit.Objects)),
		byKey: make(map[object.Key]*target, len(commit.Objects)), bySource: make(map[*render.Object]*target, len(commit.Objects)),
	}
	kinds := kindResolver{catalog: catalog, found: map[typeName]resolvedKind{}, declared: sync.OnceValue(func() map[schema.GroupVersionKind]kube.Kind {
		return declaredKinds(commit.Objects)
	})}
	var known map[*render.Object]*target
	if previous != nil && previous.DefaultNamespace == commit.DefaultNamespace {
		known = previous.bySource
	}
	var sum [16]byte
	for _, source := range commit.Objects {
		kind := kinds.resolve(source)
		t := known[source]
		if t == nil || t.kind == nil || kind.kind == nil || *t.kind != *kind.kind {
			t = e.place(source, kind, commit.DefaultNamespace)
		}
		added, err := d.add(t)
		if err != nil {
			return nil, err
		}
		for i := 0; added && i < len(sum); i++ {
			sum[i] += t.hash[i]
		}
	}
	d.digest = e.inventory.Hash(sum[:], []byte(commit.DefaultNamespace))
	return d, nil
}

// place gives an object its identity, which depends on the real scope of its kind.
func (e *Engine) place(source *render.Object, kind resolvedKind, defaultNamespace string) *target {
	key := object.Key{Group: kind.name.Group, Kind: source.Kind, Name: source.Name}
	_, clusterWide := e.inventory.Get(key)
	if kind.kind != nil {
		clusterWide = !kind.kind.Namespaced
	}
	if !clusterWide {
		key.Namespace = cmp.Or(source.Namespace, defaultNamespace)
	}
	t := newTarget(source, key, kind.kind, e.inventory.Hash(source.JSON))
	t.err = cmp.Or(t.err, kind.err)
	if only := e.hub.config.Namespaces; len(only) > 0 && !clusterWide && !slices.Contains(only, key.Namespace) {
		t.err = fmt.Errorf("the agent is installed for the namespaces %s only; move it, or add its namespace", strings.Join(only, ", "))
	}
	return t
}

func (d *declaration) add(t *target) (added bool, err error) {
	d.bySource[t.source] = t
	// A chart may have a hook of the same name as an ordinary object, or as a hook of another phase.
	first := d.byKey[t.key]
	if first != nil && first.hook == nil && t.hook == nil {
		if bytes.Equal(first.source.JSON, t.source.JSON) {
			return false, nil
		}
		return false, &definedTwice{first, t}
	}
	if t.key.Name != "" && (first == nil || t.hook == nil) {
		d.byKey[t.key] = t
	}
	switch {
	case t.skip:
		d.skipped = append(d.skipped, t)
		return true, nil
	case t.hook != nil:
		d.hooks = append(d.hooks, t)
	default:
		d.objects = append(d.objects, t)
	}
	if t.scales != nil {
		d.scaled = append(d.scaled, *t.scales)
	}
	if isSync(t.key) {
		d.syncs = append(d.syncs, t.key.Namespace+"/"+t.key.Name)
	}
	d.unresolved = d.unresolved || t.kind == nil
	return true, nil
}

type definedTwice struct{ first, second *target }

func (e *definedTwice) Error() string {
	return fmt.Sprintf("%s: it is also defined, differently, in %s; remove one of them", e.second, e.first.origin())
}
