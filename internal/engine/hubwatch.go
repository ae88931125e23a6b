package engine

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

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
