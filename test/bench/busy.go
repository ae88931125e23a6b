//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/test/internal/rig"
)

const (
	secretSize     = 1024
	bystanderApps  = 50
	throttledLimit = 100 // requests a second
)

// onSyncedStage plays on a cluster that syncd has synced.
func (b *bench) onSyncedStage(ctx context.Context, name string, apps []*app, extra map[string]string, play func(context.Context, *syncd) error) error {
	files := filesOf(apps)
	maps.Copy(files, extra)
	return b.onStage(ctx, name, files, func(ctx context.Context, s *stage) error {
		d, err := startSyncd(ctx, s, s.cluster.As("syncd"))
		if err != nil {
			return err
		}
		if _, _, err := s.syncFirst(ctx, d, apps); err != nil {
			return err
		}
		return play(ctx, d)
	})
}

func (b *bench) restart(ctx context.Context) (table, error) {
	t := table{title: fmt.Sprintf("A restart over %d synced objects, with an empty cache", b.apps*objectsPerApp), columns: []string{"syncd"}}
	apps := newApps(mainFolder, b.apps)
	err := b.onSyncedStage(ctx, "restart", apps, nil, func(ctx context.Context, d *syncd) error {
		sent, err := d.stage.requests(func() error {
			return inTurn(func() error { return d.restart(ctx) }, func() error { return d.stage.awaitQuiet(ctx) })
		})
		if err != nil {
			return err
		}
		var writes, single float64
		for _, request := range sent {
			managed := strings.HasPrefix(request.Namespace, namespacePrefix)
			if managed && request.IsWrite() {
				writes++
			}
			if managed && request.Verb != "list" {
				single++
			}
		}
		t.add("Writes to managed objects", number, atMost(0), writes)
		t.add("Requests for single managed objects", number, atMost(0), single)
		t.add("All requests", number, nil, float64(len(sent)))
		// An agent that does nothing would meet the targets too.
		took, err := d.stage.timeRepair(ctx, d, apps[0])
		t.add("The next repair", seconds, nil, took)
		return err
	})
	return t, err
}

func (b *bench) unmanagedSecrets(ctx context.Context) (table, error) {
	t := table{title: fmt.Sprintf("%d unmanaged Secrets of %d bytes", b.secrets, secretSize), columns: []string{"syncd"}}
	secret := func(name, namespace string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q, "namespace": %q}, "stringData": {"key": %q}}`,
			name, namespace, strings.Repeat("x", secretSize))
	}
	others := make([]creation, b.secrets)
	for i := range others {
		others[i] = creation{"/api/v1/namespaces/" + namespace(i) + "/secrets", []byte(secret(fmt.Sprintf("other-%d", i), namespace(i)))}
	}
	// With a managed Secret, the agent has to watch the kind.
	managed := map[string]string{mainFolder + "/secret.json": secret("managed", namespace(0))}
	err := b.onSyncedStage(ctx, "secrets", newApps(mainFolder, b.apps), managed, func(ctx context.Context, d *syncd) error {
		var resident []float64
		restart := func() error { return d.restart(ctx) }
		for _, step := range []func() error{restart, func() error { return createAll(ctx, d.stage.admin, others) }, restart} {
			if err := inTurn(step, func() error { return rig.Sleep(ctx, b.rest) }); err != nil {
				return err
			}
			resident = append(resident, d.resident())
		}
		t.add("Resident memory after a restart without them", mebibytes, nil, resident[0])
		t.add("Added when they are created", mebibytes, atMost(10), resident[1]-resident[0])
		t.add("Added after a restart with them", mebibytes, atMost(10), resident[2]-resident[0])
		return nil
	})
	return t, err
}

// contention compares with a floor under the same load, since a busy API server is slower for everyone.
func (b *bench) contention(ctx context.Context) (table, error) {
	t := table{title: fmt.Sprintf("Repairs during another Sync's first sync of %d objects", b.apps*objectsPerApp), columns: []string{"Floor", "syncd"}}
	var all lineUp
	for _, e := range []entrant{floorEntrant, syncdEntrant} {
		small, big, f := newApps("small", bystanderApps), newApps(mainFolder, b.apps), &figures{}
		err := b.onStage(ctx, "contention-"+e.name, filesOf(slices.Concat(small, big)), func(ctx context.Context, s *stage) error {
			c, err := e.start(ctx, s)
			if err != nil {
				return err
			}
			if _, _, err := s.syncFirst(ctx, c, small); err != nil {
				return err
			}
			return f.repairDuringSync(ctx, s, c, small, big)
		})
		if err != nil {
			return t, err
		}
		all = append(all, f)
	}
	t.add("The first sync", seconds, nil, all.each(firstSync)...)
	t.add("Repairs timed", number, nil, all.each(func(f *figures) float64 { return float64(len(f.repairs)) })...)
	t.add("Hand edit → repaired, median", seconds, times(3, medianRepair(all[0]), "floor"), all.each(medianRepair)...)
	t.add("Hand edit → repaired, worst", seconds, times(0.25, all[1].firstSync, "that first sync"),
		all.each(func(f *figures) float64 { return percentile(f.repairs, 100) })...)
	return t, nil
}

func (f *figures) repairDuringSync(ctx context.Context, s *stage, c contender, small, big []*app) error {
	start, err := c.prepare(ctx, big)
	if err != nil {
		return err
	}
	var done atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer done.Store(true)
		f.firstSync, err = s.timeUntil(ctx, sighting{objects: (len(small) + len(big)) * objectsPerApp}, start)
		return err
	})
	group.Go(func() error {
		for i := 0; !done.Load() && i < 3*len(small); i++ {
			if err := f.timeRepairs(ctx, s, c, small[i%len(small):], 1); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// throttle answers 429 to the requests above a rate, as API Priority and Fairness does.
type throttle struct {
	limiter         *rate.Limiter
	passed, refused atomic.Int64
}

func (t *throttle) wrap(forward http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !t.limiter.Allow() {
			t.refused.Add(1)
			rig.Refuse(w, apierrors.NewTooManyRequests("Too many requests, please try again later.", 1))
			return
		}
		t.passed.Add(1)
		forward.ServeHTTP(w, r)
	})
}

func (b *bench) throttled(ctx context.Context) (table, error) {
	apps := newApps(mainFolder, b.apps)
	t := table{title: fmt.Sprintf("A first sync with 429s above %d requests a second", throttledLimit), columns: []string{"syncd"}}
	err := b.onStage(ctx, "throttled", filesOf(apps), func(ctx context.Context, s *stage) error {
		gate := &throttle{limiter: rate.NewLimiter(throttledLimit, throttledLimit/2)}
		proxy, err := rig.StartProxy(s.cluster, "throttle", gate.wrap)
		if err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, proxy.Close)
		d, err := startSyncd(ctx, s, proxy.User)
		if err != nil {
			return err
		}
		took, _, err := s.syncFirst(ctx, d, apps)
		t.add("Finishes in", seconds, times(5, float64(len(apps)*objectsPerApp)/throttledLimit, "what the limit allows"), took)
		t.add("Requests refused", number, times(1, float64(gate.passed.Load()), "those let through"), float64(gate.refused.Load()))
		return err
	})
	return t, err
}
