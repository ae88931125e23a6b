package timeline

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/drift"
)

// leaseCheck is the time between looks at the Leases, whose expiry no watch would report.
const leaseCheck = 3 * time.Second

// Feed keeps a Snapshot current by watching the cluster. It reconnects by itself.
type Feed struct {
	// Changed is signalled, for one receiver, after Read's answer has changed.
	Changed chan struct{}

	syncs   *drift.Informer[v1alpha1.Sync]
	reports *drift.Informer[v1alpha1.DriftReport]
	version atomic.Int64

	mu     sync.Mutex
	idle   map[string]bool
	latest Reading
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
	f.syncs, f.reports = mirror(ctx, kube.Syncs(client, namespace), f.changed), mirror(ctx, kube.Reports(client, namespace), f.changed)
	_, _ = f.syncs.Wait(ctx), f.reports.Wait(ctx) // a failure goes to the reader, through Reading.Err
	f.checkLeases(ctx, client)
	f.changed()
	go func() {
		for wake.Sleep(ctx, leaseCheck) {
			f.checkLeases(ctx, client)
		}
	}()
	return f
}

func (f *Feed) checkLeases(ctx context.Context, client dynamic.Interface) {
	idle := IdleLeases(ctx, client, f.syncs.All())
	f.mu.Lock()
	defer f.mu.Unlock()
	if !maps.Equal(idle, f.idle) {
		f.idle = idle
		f.changed()
	}
}

func mirror[T any](ctx context.Context, resource kube.Resource[T], changed func()) *drift.Informer[T] {
	return drift.Inform(ctx, resource.Dynamic, drift.Config[T]{
		Project: kube.Projection[T](slog.New(slog.DiscardHandler)), OnChange: func(drift.Event[T]) { changed() }, OnState: changed,
	})
}

func (f *Feed) changed() {
	f.version.Add(1)
	wake.Signal(f.Changed)
}

// Read returns the current state. The caller must not change it.
func (f *Feed) Read() Reading {
	f.mu.Lock()
	defer f.mu.Unlock()
	if version := int(f.version.Load()); f.latest.Version != version {
		f.latest = Reading{New(f.syncs.All(), f.reports.All()), version, cmp.Or(f.reports.Err(), f.syncs.Err())}
		f.latest.IdleLeases = f.idle
	}
	return f.latest
}
