package timeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Feed keeps a Snapshot current by watching the cluster. It reconnects by itself.
type Feed struct {
	// Changed is signalled, for one receiver, after Read's answer has changed.
	Changed chan struct{}

	mu      sync.Mutex
	syncs   mirror[v1alpha1.Sync]
	reports mirror[v1alpha1.DriftReport]
	version int
	latest  Reading
}

// Reading is what a Feed knows at one moment.
type Reading struct {
	Snapshot
	// Version rises with every change.
	Version int
	// Err is set while a watch is down. The Snapshot may then be out of date.
	Err error
}

// Follow watches a namespace, or all for "", until ctx ends. It returns once it has read everything, or has failed to.
func Follow(ctx context.Context, client dynamic.Interface, namespace string) *Feed {
	f := &Feed{Changed: make(chan struct{}, 1)}
	ctx = logr.NewContext(ctx, logr.Discard()) // failures go to the reader, through Reading.Err
	f.syncs.start(ctx, f, kube.Syncs(client, namespace).Dynamic)
	f.reports.start(ctx, f, kube.Reports(client, namespace).Dynamic)
	for !f.settled() && ctx.Err() == nil {
		select {
		case <-f.Changed:
		case <-ctx.Done():
		}
	}
	return f
}

func (f *Feed) settled() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.syncs.settled() && f.reports.settled()
}

// Read returns the current state. The caller must not change it.
func (f *Feed) Read() Reading {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest.Version != f.version {
		snapshot := New(slices.Collect(maps.Values(f.syncs.items)), slices.Collect(maps.Values(f.reports.items)))
		f.latest = Reading{snapshot, f.version, cmp.Or(f.reports.err, f.syncs.err)}
	}
	return f.latest
}

func (f *Feed) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	f.version++
	select {
	case f.Changed <- struct{}{}:
	default:
	}
}

// mirror is the store that a reflector fills. The Feed's lock guards it.
type mirror[T any] struct {
	feed  *Feed
	items map[string]*T // nil until the first list
	err   error
}

func (m *mirror[T]) settled() bool { return m.items != nil || m.err != nil }

func (m *mirror[T]) start(ctx context.Context, feed *Feed, resource dynamic.ResourceInterface) {
	m.feed = feed
	source := plainListWatch{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := resource.List(ctx, options)
			if err != nil {
				feed.change(func() { m.err = err })
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			stream, err := resource.Watch(ctx, options)
			feed.change(func() { m.err = err })
			return stream, err
		},
	}}
	go cache.NewReflector(source, &unstructured.Unstructured{}, m, 0).RunWithContext(ctx)
}

// plainListWatch turns streaming lists off: on a server without them, the failed attempt would look like an outage.
type plainListWatch struct{ *cache.ListWatch }

func (plainListWatch) IsWatchListSemanticsUnSupported() bool { return true }

func (m *mirror[T]) Add(item any) error { return m.Update(item) }
func (m *mirror[T]) Resync() error      { return nil }

func (m *mirror[T]) Update(item any) error {
	key, value, err := decode[T](item)
	if err == nil {
		m.feed.change(func() { m.items[key] = value })
	}
	return err
}

func (m *mirror[T]) Delete(item any) error {
	key, _, err := decode[T](item)
	m.feed.change(func() { delete(m.items, key) })
	return err
}

func (m *mirror[T]) Replace(list []any, _ string) error {
	items := make(map[string]*T, len(list))
	for _, item := range list {
		key, value, err := decode[T](item)
		if err != nil {
			m.feed.change(func() { m.err = err })
			return err
		}
		items[key] = value
	}
	m.feed.change(func() { m.items = items })
	return nil
}

func decode[T any](item any) (string, *T, error) {
	body := item.(*unstructured.Unstructured) // the dynamic client gives nothing else
	value, err := kube.Decode[T](body)
	return body.GetNamespace() + "/" + body.GetName(), value, err
}
