package drift

import (
	"cmp"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
)

// cacheRetries reports whether a reflector retries an error by itself, so that its caller never sees it.
func cacheRetries(err error) bool {
	return utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err)
}

// store is the cache behind an Informer, filled by client-go's reflector.
type store[T any] struct {
	project  func(runtime.Object) *T
	onChange func(Event[T])
	onListed func()

	mu      sync.RWMutex
	entries map[cache.ObjectName]*entry[T]
	seen    string // the resourceVersion that the watch has reached
}

type entry[T any] struct {
	name    cache.ObjectName
	version string
	value   *T
	ahead   bool // it came from a write, and the watch has not reached it
}

// GetObjectMeta lets an entry stand in the reflector's own store while a listing is streamed.
func (e *entry[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: e.name.Namespace, Name: e.name.Name}
}

func newStore[T any](config Config[T], onListed func()) *store[T] {
	s := &store[T]{project: config.Project, onChange: config.OnChange, onListed: onListed, entries: map[cache.ObjectName]*entry[T]{}}
	if s.onChange == nil {
		s.onChange = func(Event[T]) {}
	}
	return s
}

// newer is false where the versions do not compare, as an aggregated API's may not.
func newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

func (s *store[T]) toEntry(item any) (*entry[T], error) {
	if done, ok := item.(*entry[T]); ok {
		return done, nil
	}
	object, isObject := item.(runtime.Object)
	accessor, err := meta.Accessor(item)
	if err != nil || !isObject {
		return nil, fmt.Errorf("a watch delivered a %T, which is no object", item)
	}
	return &entry[T]{name: cache.MetaObjectToName(accessor), version: accessor.GetResourceVersion(), value: s.project(object)}, nil
}

// Transformer keeps a streamed listing small while it is gathered.
func (s *store[T]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.toEntry(item) }
}

func (s *store[T]) Add(item any) error    { return s.observe(item, false) }
func (s *store[T]) Update(item any) error { return s.observe(item, false) }
func (s *store[T]) Delete(item any) error { return s.observe(item, true) }
func (s *store[T]) Resync() error         { return nil }

func (s *store[T]) observe(item any, deleted bool) error {
	if accessor, err := meta.Accessor(item); err == nil && s.isEcho(accessor) && !deleted {
		return nil
	}
	next, err := s.toEntry(item)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.seen = next.version
	old := s.entries[next.name]
	if old != nil && old.ahead && newer(old.version, next.version) {
		s.mu.Unlock()
		return nil
	}
	if s.entries[next.name] = next; deleted || next.value == nil {
		delete(s.entries, next.name)
	}
	s.mu.Unlock()

	event := Event[T]{Last: next.value, Witnessed: true}
	if old != nil {
		event.Old, event.Last = old.value, cmp.Or(next.value, old.value)
	}
	if !deleted {
		event.New = next.value
	}
	if event.Last != nil {
		s.onChange(event)
	}
	return nil
}

func (s *store[T]) isEcho(object metav1.Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	cached := s.entries[cache.MetaObjectToName(object)]
	if cached == nil || !cached.ahead || cached.version != object.GetResourceVersion() {
		return false
	}
	cached.ahead, s.seen = false, cached.version
	return true
}

func (s *store[T]) Replace(items []any, version string) error {
	listed := make(map[cache.ObjectName]*entry[T], len(items))
	for _, item := range items {
		next, err := s.toEntry(item)
		if err != nil {
			return err
		}
		if next.value != nil {
			listed[next.name] = next
		}
	}
	var events []Event[T]
	s.mu.Lock()
	for name, old := range s.entries {
		if old.ahead && newer(old.version, version) {
			listed[name] = old
		} else if listed[name] == nil {
			events = append(events, Event[T]{Old: old.value, Last: old.value})
		}
	}
	for name, next := range listed {
		if old := s.entries[name]; old == nil {
			events = append(events, Event[T]{New: next.value, Last: next.value})
		} else if old.version != next.version {
			events = append(events, Event[T]{Old: old.value, New: next.value, Last: next.value})
		}
	}
	s.entries, s.seen = listed, version
	s.mu.Unlock()
	for _, event := range events {
		s.onChange(event)
	}
	s.onListed()
	return nil
}

// wrote ignores an answer that the watch has passed: the object may have changed or gone since.
func (s *store[T]) wrote(answer metav1.Object, value *T) {
	name, version := cache.MetaObjectToName(answer), answer.GetResourceVersion()
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.entries[name]; newer(version, s.seen) && (old == nil || newer(version, old.version)) {
		s.entries[name] = &entry[T]{name: name, version: version, value: value, ahead: true}
	}
}

func (s *store[T]) get(namespace, name string) *T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if cached := s.entries[cache.NewObjectName(namespace, name)]; cached != nil {
		return cached.value
	}
	return nil
}

func (s *store[T]) all() []*T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	values := make([]*T, 0, len(s.entries))
	for _, cached := range s.entries {
		values = append(values, cached.value)
	}
	return values
}
