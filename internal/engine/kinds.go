package engine

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/render"
)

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
