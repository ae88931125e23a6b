package agent

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncd-dev/syncd/internal/engine"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/metrics"
	"github.com/syncd-dev/syncd/internal/peers"
	"github.com/syncd-dev/syncd/internal/report"
	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/drift"
	"github.com/syncd-dev/syncd/pkg/object"
)

const (
	// discoveryLag is how long after a CRD's last event discovery may still lack its kind.
	discoveryLag = time.Second
	startRetry   = 2 * time.Second
	// parallelLoads bounds the Syncs that start, render or write their status at once.
	parallelLoads = 16
)

// controller serves the shard's Syncs for one term of leadership.
type controller struct {
	*agent
	ctx     context.Context
	cluster *kube.Cluster // fenced by the lease
	hub     *engine.Hub
	reports *report.Store
	roster  roster
	named   *namedObjects
	turns   chan struct{}
	tidier  *tidier
	running sync.WaitGroup

	mu       sync.Mutex
	started  bool
	sessions map[string]*session
	// announced holds the newest commit that the Syncs of a source have been told to poll for.
	announced map[sourceID]string
}

type sourceID struct{ url, ref, semver string }

func (a *agent) lead(ctx context.Context, cluster *kube.Cluster) error {
	ctx, stop := context.WithCancel(ctx)
	c := &controller{
		agent: a, ctx: ctx, cluster: cluster, hub: engine.StartHub(ctx, cluster, a.Hub), reports: report.NewStore(cluster, a.Reports),
		named: newNamedObjects(ctx, cluster), turns: make(chan struct{}, parallelLoads), tidier: newTidier(),
		sessions: map[string]*session{}, announced: map[sourceID]string{},
	}
	// The reports stop last, so that they take the last repairs.
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	var reported sync.WaitGroup
	reported.Go(func() { c.reports.Run(reporting) })
	defer func() {
		stop()
		c.mu.Lock()
		c.started = false
		c.mu.Unlock()
		c.running.Wait()
		c.hub.Wait()
		c.tidier.stop()
		stopReporting()
		reported.Wait()
	}()
	if err := c.start(ctx); err != nil {
		return err
	}
	a.leading.Store(c)
	a.metrics.Lead(c.reading)
	defer a.leading.Store(nil)
	defer a.metrics.Lead(nil)
	a.ready.Store(true)
	a.Log.Info("serving Syncs", "namespaces", c.syncNamespaces(), "shard", a.Shard, "shards", a.Shards)
	<-ctx.Done()
	return nil
}

func (c *controller) start(ctx context.Context) error {
	if c.Hub.Watching == engine.ClusterWide {
		c.watchKinds(ctx, schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
		c.watchKinds(ctx, schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"})
	}
	syncs := c.watchSyncs(ctx, c.onSync)
	for err := syncs.wait(ctx); err != nil; err = syncs.wait(ctx) {
		if apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; give the agent the rights that the chart's roles list", err)
		}
		c.Log.Warn("waiting for the API server", "error", err)
		if !wake.Sleep(ctx, startRetry) {
			return ctx.Err()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roster, c.started = syncs, true
	for _, sync := range syncs.all() {
		c.follow(sync.Namespace, sync.Name)
	}
	return nil
}

// watchKinds follows CRDs or APIServices, both of which are named for their group after the first dot.
func (c *controller) watchKinds(ctx context.Context, resource schema.GroupVersionResource) {
	listed := false // only the informer's goroutine uses it
	informer := drift.Inform(ctx, c.cluster.Metadata.Resource(resource), drift.Config[string]{
		Project: func(item runtime.Object) *string {
			named, _ := item.(metav1.Object)
			_, group, _ := strings.Cut(named.GetName(), ".")
			return &group
		},
		OnChange: func(event drift.Event[string]) {
			if listed {
				c.hub.KindsChanged(*event.Last)
				time.AfterFunc(discoveryLag, func() { c.hub.KindsChanged(*event.Last) })
			}
		},
		OnState: func() { listed = true },
	})
	if err := informer.Wait(ctx); err != nil && ctx.Err() == nil {
		c.Log.Warn("new kinds will be noticed only when a failed object is retried", "error", err)
	}
}

func (c *controller) onSync(event drift.Event[v1alpha1.Sync]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.started {
		return
	}
	c.follow(event.Last.Namespace, event.Last.Name)
	c.tellPeers(event.Old, event.New)
}

// tellPeers passes on what other Syncs may be waiting for. The caller holds the mutex.
func (c *controller) tellPeers(old, next *v1alpha1.Sync) {
	if old != nil && next != nil && standingOf(old) == standingOf(next) {
		return
	}
	if old != nil && next != nil && old.Status.Revision != next.Status.Revision && old.Status.Revision != "" {
		c.announce(old, next.Status.Revision, time.Now())
	}
	for _, s := range c.sessions {
		if e := s.engine.Load(); e != nil {
			e.PeersChanged()
		}
	}
}

// standing is what one Sync goes by in another.
type standing struct {
	generation, observed     int64
	revision, applied, cause string
	ready                    bool
}

func standingOf(sync *v1alpha1.Sync) standing {
	s := standing{
		generation: sync.Generation, observed: sync.Status.ObservedGeneration, revision: sync.Status.Revision, applied: sync.Status.AppliedRevision,
		ready: meta.IsStatusConditionTrue(sync.Status.Conditions, v1alpha1.ConditionReady),
	}
	if synced := meta.FindStatusCondition(sync.Status.Conditions, v1alpha1.ConditionSynced); synced != nil {
		s.cause = synced.Reason
	}
	return s
}

// announce has the other Syncs of a source poll when one of them finds a new commit, because its prune waits for them.
// The caller holds the mutex.
func (c *controller) announce(finder *v1alpha1.Sync, revision string, listedAt time.Time) {
	from := finder.Spec.Source
	if id := (sourceID{from.URL, from.Ref, from.Semver}); c.announced[id] != revision {
		c.announced[id] = revision
		for id, s := range c.sessions {
			if other := s.sync(); id != peers.ID(finder) && other.Status.Revision != revision && peers.Follows(other, finder) {
				s.poll(listedAt)
			}
		}
	}
}

// follow starts, tells or stops the session of a Sync. The caller holds the mutex.
func (c *controller) follow(namespace, name string) {
	id := namespace + "/" + name
	sync, current := c.roster.get(namespace, name), c.sessions[id]
	if object.Bucket(id)%c.Shards != c.Shard {
		return
	}
	if current != nil && sync != nil && current.ctx.Err() == nil && current.identity == c.identityOf(sync) {
		current.update(sync)
		return
	}
	if current != nil {
		current.cancel() // when it has ended, this is called again
		return
	}
	if sync == nil {
		c.metrics.Forget(id)
		return
	}
	s := newSession(c, sync)
	c.sessions[id] = s
	c.running.Go(func() {
		s.run()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.sessions, id)
		delete(c.announced, sourceID{sync.Spec.Source.URL, sync.Spec.Source.Ref, sync.Spec.Source.Semver})
		if c.started && c.ctx.Err() == nil {
			c.follow(namespace, name)
		}
	})
}

// poll reports whether the Sync is served here.
func (c *controller) poll(sync *v1alpha1.Sync, notBefore time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sessions[peers.ID(sync)]
	if s != nil {
		s.poll(notBefore)
	}
	return s != nil
}

func (c *controller) reading() metrics.Reading {
	var reading metrics.Reading
	reading.Watches, reading.WatchesDown = c.hub.Watches()
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, s := range c.sessions {
		sync := s.sync()
		one := metrics.SyncReading{Name: id, Status: sync.Status, Ready: meta.IsStatusConditionTrue(sync.Status.Conditions, v1alpha1.ConditionReady)}
		if !s.paused(sync) {
			one.LastGoodPoll = s.outcome().lastGoodPoll
		}
		reading.Syncs = append(reading.Syncs, one)
	}
	return reading
}

// inTurn keeps hundreds of Syncs from doing the same thing at the same moment.
func (c *controller) inTurn(ctx context.Context, work func() error) error {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
