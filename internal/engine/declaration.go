package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/redact"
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
	objects []*target
	hooks   []*target
	// byKey has every target that has a name.
	byKey    map[object.Key]*target
	bySource map[*render.Object]*target
	scaled   []object.Key
	// digest changes exactly when the rendered objects do.
	digest     string
	unresolved bool
	redactor   func() *redact.Redactor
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
	d.redactor = newRedactor(d, previous)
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
	d.digest = e.inventory.Hash(sum[:])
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
	t := newTarget(source, key, kind.kind, e.inventory.Hash([]byte(key.ID()), source.JSON))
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
		return true, nil
	case t.hook != nil:
		d.hooks = append(d.hooks, t)
	default:
		d.objects = append(d.objects, t)
	}
	if t.scales != nil {
		d.scaled = append(d.scaled, *t.scales)
	}
	d.unresolved = d.unresolved || t.kind == nil
	return true, nil
}

type definedTwice struct{ first, second *target }

func (e *definedTwice) Error() string {
	return fmt.Sprintf("%s: it is also defined, differently, in %s; remove one of them", e.second, e.first.origin())
}

// newRedactor also covers the previous commit's sensitive values, which live objects may still hold. A declared
// Secret's short values are left to target.masked, because they would garble all other text.
func newRedactor(d, previous *declaration) func() *redact.Redactor {
	values := d.Sensitive
	if previous != nil {
		values = slices.Concat(values, previous.Sensitive)
	}
	return sync.OnceValue(func() *redact.Redactor {
		values = slices.Clip(values)
		for key, t := range d.byKey {
			if isSecret(key) {
				values = append(values, slices.DeleteFunc(redact.SecretValues(t.content()), func(value string) bool {
					return len(value) < redact.Distinctive
				})...)
			}
		}
		return redact.New(values...)
	})
}

// Redactor masks the secret values that the Sync is known to handle.
func (e *Engine) Redactor() *redact.Redactor {
	if d := e.declared.Load(); d != nil {
		return d.redactor()
	}
	return nil
}

type typeName struct{ apiVersion, kind string }

type resolvedKind struct {
	name schema.GroupVersionKind
	kind *kube.Kind
	err  error
}

// kindResolver looks kinds up in the cluster, and then among the commit's own CRDs.
type kindResolver struct {
	catalog  *kube.Catalog
	declared func() map[schema.GroupVersionKind]kube.Kind
	found    map[typeName]resolvedKind
}

func (r kindResolver) resolve(source *render.Object) resolvedKind {
	name := typeName{source.APIVersion, source.Kind}
	resolved, known := r.found[name]
	if known {
		return resolved
	}
	resolved.name = schema.FromAPIVersionAndKind(source.APIVersion, source.Kind)
	kind, err := r.catalog.Find(resolved.name)
	if resolved.name.Version == "" {
		resolved.err = fmt.Errorf("%q is no API version; write it as in apps/v1", source.APIVersion)
	} else if err == nil {
		resolved.kind = &kind
	} else if kind, declared := r.declared()[resolved.name]; declared {
		resolved.kind = &kind
	} else {
		resolved.err = err
	}
	r.found[name] = resolved
	return resolved
}

// definition is the part of a CRD that says how its kind is served.
type definition struct {
	Spec struct {
		Group, Scope string
		Names        struct{ Kind, Plural string }
		Versions     []struct {
			Name         string
			Served       bool
			Subresources struct{ Status, Scale *struct{} }
		}
	}
}

func (d definition) kinds() []kube.Kind {
	var kinds []kube.Kind
	for _, version := range d.Spec.Versions {
		if version.Served {
			kinds = append(kinds, kube.Kind{
				Resource: schema.GroupVersionResource{Group: d.Spec.Group, Version: version.Name, Resource: d.Spec.Names.Plural},
				Kind:     d.Spec.Names.Kind, Namespaced: d.Spec.Scope == "Namespaced", Listable: true,
				Status: version.Subresources.Status != nil, Scale: version.Subresources.Scale != nil,
			})
		}
	}
	return kinds
}

func declaredKinds(objects []*render.Object) map[schema.GroupVersionKind]kube.Kind {
	kinds := map[schema.GroupVersionKind]kube.Kind{}
	for _, source := range objects {
		var crd definition
		if source.Kind == "CustomResourceDefinition" && strings.HasPrefix(source.APIVersion, "apiextensions.k8s.io/") && json.Unmarshal(source.JSON, &crd) == nil {
			for _, kind := range crd.kinds() {
				kinds[kind.Resource.GroupVersion().WithKind(kind.Kind)] = kind
			}
		}
	}
	return kinds
}
