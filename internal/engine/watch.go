package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/syncd-dev/syncd/internal/health"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/drift"
	"github.com/syncd-dev/syncd/pkg/object"
)

// purpose says what a watch keeps.
type purpose int

const (
	managed    purpose = iota // the objects that bear the label
	observed                  // the objects that some Sync declares, whatever their marks
	references                // of each object, only the keys that it refers to
)

type watchID struct {
	kind      kube.Kind
	namespace string
	purpose   purpose
}

// live is a cached object.
type live struct {
	drift.Object
	health health.Health
	refers []object.Key
}

func newLive(content *unstructured.Unstructured, kind kube.Kind) *live {
	return &live{Object: drift.NewObject(content, kind.Status), health: health.Of(content)}
}

func (l *live) unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: l.Content()}
}

func (l *live) deleting() bool { return !l.DeletingSince.IsZero() }

// watch is one informer, which runs as long as some engine uses it.
type watch struct {
	informer *drift.Informer[live]
	stop     context.CancelFunc
	users    int // guarded by the hub's mutex

	mu       sync.Mutex
	referred map[object.Key]int
}

func (h *Hub) acquire(id watchID) *watch {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches[id] == nil {
		h.watches[id] = h.startWatch(id)
	}
	h.watches[id].users++
	return h.watches[id]
}

func (h *Hub) release(id watchID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.watches[id]
	if w.users--; w.users == 0 {
		w.stop()
		delete(h.watches, id)
	}
}

func (h *Hub) startWatch(id watchID) *watch {
	ctx, stop := context.WithCancel(h.ctx)
	w := &watch{stop: stop, referred: map[object.Key]int{}}
	config := drift.Config[live]{
		Project:  func(item runtime.Object) *live { return h.project(id, item) },
		OnChange: func(event drift.Event[live]) { h.deliver(id, event) },
		OnState: func() {
			for _, e := range h.allEngines() {
				e.onWatchState(id)
			}
		},
	}
	switch id.purpose {
	case managed:
		config.LabelSelector = h.config.Selector
	case references:
		config.OnChange = func(event drift.Event[live]) { h.countReferences(id, w, event) }
	case observed:
	}
	w.informer = drift.Inform(ctx, h.cluster.Dynamic.Resource(id.kind.Resource).Namespace(id.namespace), config)
	return w
}

func (h *Hub) project(id watchID, item runtime.Object) *live {
	content, ok := item.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	if id.purpose == references {
		if refers := referencesOf(content); len(refers) > 0 {
			return &live{refers: refers}
		}
		return nil
	}
	key := object.Key{Group: id.kind.Resource.Group, Kind: id.kind.Kind, Namespace: content.GetNamespace(), Name: content.GetName()}
	if id.purpose == observed && len(h.slotsOf(key)) == 0 {
		return nil
	}
	return newLive(content, id.kind)
}

// deliver tells the engines that declare an object, and the one that its mark names.
func (h *Hub) deliver(id watchID, event drift.Event[live]) {
	for _, s := range h.slotsOf(event.Last.Key) {
		s.engine.onEvent(id, s, event)
	}
	if owner := h.engine(event.Last.Owner); owner != nil && event.New != nil && id.purpose == managed {
		owner.recover(event.New.Key, id.kind, event.New.UID)
	}
}

func (e *Engine) watchID(kind kube.Kind, namespace string, purpose purpose) watchID {
	// Pods are too many to watch everywhere for the sake of one prune.
	if e.hub.config.Watching == ClusterWide && (purpose != references || kind != pods) {
		namespace = ""
	}
	return watchID{kind, namespace, purpose}
}

func (e *Engine) objectWatchID(kind kube.Kind, namespace string) watchID {
	if e.config.Observe {
		return e.watchID(kind, namespace, observed)
	}
	return e.watchID(kind, namespace, managed)
}

// watch returns a watch whose first listing has ended, or nil if it is down.
func (e *Engine) watch(id watchID) *watch {
	if e.config.ReadOnly && id.purpose != references {
		return nil
	}
	e.mu.Lock()
	w, used := e.watches[id]
	if !used && !e.closed {
		w = e.hub.acquire(id)
		e.watches[id] = w
	}
	e.mu.Unlock()
	if w == nil || w.informer.Wait(e.ctx) != nil {
		return nil
	}
	if !used && id.purpose == managed {
		for _, cached := range w.informer.All() {
			if cached.Owner == e.config.Sync {
				e.recover(cached.Key, id.kind, cached.UID)
			}
		}
	}
	return w
}

// releaseUnused stops watching the kinds that are no longer in the inventory, and what else is no longer needed.
func (e *Engine) releaseUnused(podsNeeded bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	used := map[kube.Kind]bool{pods: podsNeeded}
	seen := map[*kube.Kind]bool{nil: true}
	for _, s := range e.slots {
		if !seen[s.kind] {
			seen[s.kind], used[*s.kind] = true, true
			used[autoscalers] = used[autoscalers] || s.kind.Scale
			used[storageClasses] = used[storageClasses] || s.kind.Kind == "PersistentVolumeClaim"
		}
	}
	for id := range e.watches {
		if !used[id.kind] {
			delete(e.watches, id)
			e.hub.release(id)
		}
	}
}

// onWatchState has the kind's objects examined after a listing, which reports no event for one that is absent.
func (e *Engine) onWatchState(id watchID) {
	e.mu.Lock()
	w := e.watches[id]
	if w != nil && w.informer.Err() == nil {
		for _, s := range e.slots {
			if s.target != nil && e.objectWatchID(*s.target.kind, s.key.Namespace) == id {
				e.hub.queue.Add(s)
			}
		}
	}
	e.mu.Unlock()
	if w != nil {
		e.wakeFor(onObjects)
		e.config.OnChange()
	}
}

// unwatched lists the kinds whose watch is down. The caller holds the engine's mutex.
func (e *Engine) unwatched() []string {
	var down []string
	for id, w := range e.watches {
		if err := w.informer.Down(); err != nil && id.kind != storageClasses {
			down = append(down, fmt.Sprintf("%s in %s: %s", id.kind.Kind, cmp.Or(id.namespace, "all namespaces"), brief(err)))
		}
	}
	slices.Sort(down)
	return down
}
