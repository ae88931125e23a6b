package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// namedPerKind is how many objects of each kind a prompt names.
const namedPerKind = 3

// contents is what would go with a Namespace or a CRD.
type contents struct {
	summary string
	// obstacle names something inside that must not be deleted.
	obstacle string
}

// contentsMemo keeps a waiting prune from listing everything on each pass. A nil one remembers nothing.
type contentsMemo struct {
	mu      sync.Mutex
	retried uint32
	byUID   map[types.UID]contents
}

func (m *contentsMemo) expire(retried uint32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byUID == nil || m.retried != retried {
		m.byUID, m.retried = map[types.UID]contents{}, retried
	}
}

func (m *contentsMemo) get(e *Engine, container *live) (contents, error) {
	if m == nil {
		return e.contentsOf(container)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if found, known := m.byUID[container.UID]; known {
		return found, nil
	}
	found, err := e.contentsOf(container)
	if err == nil {
		m.byUID[container.UID] = found
	}
	return found, err
}

func (e *Engine) contentsOf(container *live) (contents, error) {
	kinds, namespace, partial, err := e.kindsIn(container)
	if err != nil {
		return contents{}, err
	}
	names := map[string][]string{}
	for _, kind := range kinds {
		items, err := e.list(kind, namespace, "")
		if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) {
			partial = partial || apierrors.IsForbidden(err)
		} else if err != nil {
			return contents{}, fmt.Errorf("listing the %s that would go with it: %w", kind.Resource.GroupResource(), err)
		}
		for _, item := range items {
			key := keyOf(kind, &item)
			if why := e.mustStay(key, &item); why != "" {
				return contents{obstacle: fmt.Sprintf("it holds %s, which %s", key, why)}, nil
			}
			if len(item.OwnerReferences) == 0 && !comesWithNamespace(key) || prune.HoldsData(key) {
				names[kind.Kind] = append(names[kind.Kind], item.Name)
			}
		}
	}
	inside := func(key object.Key) bool {
		if isCRD(container.Key) {
			return len(kinds) > 0 && key.Group == kinds[0].Resource.Group && key.Kind == kinds[0].Kind
		}
		return key.Namespace == namespace
	}
	if partial && e.hub.enforcesAny(inside) {
		return contents{obstacle: "it holds objects that a Sync declares"}, nil
	}
	return contents{summary: summarize(names, partial)}, nil
}

// kindsIn returns where to look, and whether that may miss something.
func (e *Engine) kindsIn(container *live) (kinds []kube.Kind, namespace string, partial bool, err error) {
	if isCRD(container.Key) {
		var crd definition
		data, _ := json.Marshal(container.Content()) // it was decoded from JSON
		err = json.Unmarshal(data, &crd)
		kinds = crd.kinds()
		return kinds[:min(len(kinds), 1)], "", len(kinds) == 0, err // objects stay stored while no version is served
	}
	catalog, err := e.hub.Discovery.Catalog(e.ctx, time.Now().Add(-time.Second))
	if err != nil {
		return nil, "", false, err
	}
	kinds = slices.DeleteFunc(catalog.Listable(), func(kind kube.Kind) bool {
		return !kind.Namespaced || kind.Kind == "Event" || kind.Kind == "Endpoints" || kind.Resource.Group == "metrics.k8s.io"
	})
	return kinds, container.Key.Name, catalog.Incomplete(), nil
}

func (e *Engine) mustStay(key object.Key, item metav1.Object) string {
	// A controller's copy of a marker says nothing, because the copy lives only as long as its owner.
	if marker := prune.KeepMarker(item.GetAnnotations(), item.GetLabels()); marker != "" && metav1.GetControllerOf(item) == nil {
		return "is marked " + marker
	}
	owner := object.Owner(item.GetAnnotations()[object.OwnerAnnotation], key)
	entry, _ := e.inventory.Get(key)
	_, held := e.settings.Load().hold(key)
	switch {
	case e.declared.Load().byKey[key] != nil:
		return "is still declared"
	case owner != "" && owner != e.config.Sync:
		return "belongs to Sync " + owner
	case entry.Keep:
		return "is marked to be kept"
	case held:
		return "is held"
	}
	return ""
}

func comesWithNamespace(key object.Key) bool {
	return key.Kind == "ServiceAccount" && key.Name == "default" || key.Kind == "ConfigMap" && key.Name == "kube-root-ca.crt"
}

func (h *Hub) enforcesAny(chosen func(object.Key) bool) bool {
	return slices.ContainsFunc(h.allEngines(), func(e *Engine) bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		for key, s := range e.slots {
			if s.target != nil && !e.config.Observe && chosen(key) {
				return true
			}
		}
		return false
	})
}

func summarize(names map[string][]string, partial bool) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(names)) {
		all := names[kind]
		part := kind + " " + strings.Join(all[:min(len(all), namedPerKind)], ", ")
		if len(all) > namedPerKind {
			part += fmt.Sprintf(" and %d more", len(all)-namedPerKind)
		}
		parts = append(parts, part)
	}
	if partial {
		parts = append(parts, "objects of kinds that cannot be listed, if any")
	}
	if len(parts) == 0 {
		return "there is nothing now"
	}
	return strings.Join(parts, "; ")
}
