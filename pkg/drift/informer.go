package drift

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 15 * time.Second
)

var (
	errStarting = errors.New("the watch is starting")
	errNoAnswer = errors.New("the API server does not answer")
)

// Source lists and watches one kind. The dynamic, metadata and typed clients all fit it.
type Source[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Config says what an Informer keeps and whom it tells. The callbacks must not block.
type Config[T any] struct {
	LabelSelector, FieldSelector string
	// Project reduces an object to what is kept of it, or to nil to keep nothing. It must not change the object.
	Project func(runtime.Object) *T
	// OnChange follows each change of the cache.
	OnChange func(Event[T])
	// OnState follows each complete listing, and each start and end of a failure.
	OnState func()
}

// Event is a change of one cached object.
type Event[T any] struct {
	// Old is nil for an object that is new to the cache.
	Old *T
	// New is nil after a deletion, which is also how a watch reports an object that no longer matches its selector.
	New *T
	// Last is the newest known state, also of a deleted object.
	Last *T
	// Witnessed is false for a change that was found by listing, which may stand for any number of writes.
	Witnessed bool
}

// Informer caches one kind. Unlike client-go's shared informer it takes the answers to the caller's own writes, so
// that a read never goes back in time, and it says when its watch is down.
type Informer[T any] struct {
	store   *store[T]
	onState func()
	retry   chan struct{}
	settled chan struct{} // closed once the first listing has ended, well or badly
	settle  func()

	mu  sync.Mutex
	err error
}

// Inform starts an Informer that runs until ctx ends.
func Inform[T any, List runtime.Object](ctx context.Context, source Source[List], config Config[T]) *Informer[T] {
	i := &Informer[T]{onState: config.OnState, retry: make(chan struct{}, 1), settled: make(chan struct{}), err: errStarting}
	i.settle = sync.OnceFunc(func() { close(i.settled) })
	i.store = newStore(config, func() { i.setState(nil, true) })
	selecting := func(options metav1.ListOptions) metav1.ListOptions {
		options.LabelSelector, options.FieldSelector = config.LabelSelector, config.FieldSelector
		return options
	}
	go i.run(ctx, &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" {
				options.ResourceVersion = "" // "0" allows a stale answer, and one that is not paged
			}
			return source.List(ctx, selecting(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			stream, err := source.Watch(ctx, selecting(options))
			if err == nil && reflect.TypeOf(stream) == reflect.TypeOf(watch.NewEmptyWatch()) {
				stream, err = nil, errNoAnswer // client-go's way of saying that the connection keeps timing out or closing
			}
			// A streamed listing is done only when the store is filled, and falls back on List when it is refused.
			if options.SendInitialEvents == nil || cacheRetries(err) {
				i.setState(err, false)
			}
			return stream, err
		},
	})
	return i
}

func (i *Informer[T]) run(ctx context.Context, source *cache.ListWatch) {
	backoff := wait.Backoff{Duration: firstRetry, Cap: lastRetry / 3, Factor: 2, Jitter: 0.2, Steps: 10}
	reflector := cache.NewReflectorWithOptions(source, nil, i.store, cache.ReflectorOptions{Backoff: &backoff, TypeDescription: "them"})
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		started := time.Now()
		if err := reflector.ListAndWatchWithContext(ctx); err != nil && ctx.Err() == nil {
			i.setState(err, false)
		} else if time.Since(started) > time.Second {
			delay = firstRetry
		}
		select {
		case <-ctx.Done():
		case <-i.retry:
		case <-time.After(delay):
		}
	}
	i.settle()
}

func (i *Informer[T]) setState(err error, listed bool) {
	i.mu.Lock()
	changed := (i.err == nil) != (err == nil) || errors.Is(i.err, errStarting)
	i.err = err
	i.mu.Unlock()
	i.settle()
	if (changed || listed) && i.onState != nil {
		i.onState()
	}
}

// Wait returns when the first listing has ended, with the state of the watch.
func (i *Informer[T]) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-i.settled:
		return i.Err()
	}
}

// Err says why the cache may be out of date. It is nil while the watch is up.
func (i *Informer[T]) Err() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.err
}

// Down is Err for a watch that has failed, and nil for one that is only starting.
func (i *Informer[T]) Down() error {
	if err := i.Err(); !errors.Is(err, errStarting) {
		return err
	}
	return nil
}

// Retry cuts short the pause of a watch that is down.
func (i *Informer[T]) Retry() {
	if i.Err() == nil {
		return
	}
	select {
	case i.retry <- struct{}{}:
	default:
	}
}

// Get returns a cached object, or nil.
func (i *Informer[T]) Get(namespace, name string) *T { return i.store.get(namespace, name) }

// All returns the cached objects in no order.
func (i *Informer[T]) All() []*T { return i.store.all() }

// Wrote caches the answer to a write ahead of its echo, which is then dropped. The object must match the selectors.
// It calls no OnChange.
func (i *Informer[T]) Wrote(answer metav1.Object, value *T) { i.store.wrote(answer, value) }
