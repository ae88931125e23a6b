//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/internal/testenv/gittest"
	"github.com/syncd-dev/syncd/test/internal/rig"
)

// clock is the form of times in the log.
const clock = "15:04:05.000000"

// world is all that a run sets up. Only the agents go through the faulty proxies.
type world struct {
	settings
	logf    func(format string, args ...any)
	planner *planner
	ledger  *ledger
	weather *weather

	cluster  *testenv.Cluster
	client   dynamic.Interface
	syncs    rig.Syncs
	repo     *gittest.Repo
	agents   []*replica
	renewing atomic.Pointer[replica]

	revision                 string
	kept                     map[ref]types.UID // foreign, or waiting for approval
	injected, commits, edits int

	stop       context.CancelFunc
	background sync.WaitGroup
	cleanups   []func()
}

func newWorld(ctx context.Context, s settings, console io.Writer) (*world, error) {
	chosen, err := s.chosenFaults()
	if err != nil {
		return nil, err
	}
	if err := s.complete(); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(s.out, "chaos.log"))
	if err != nil {
		return nil, err
	}
	w := &world{settings: s, planner: newPlanner(s.seed, chosen), weather: newWeather(s.seed), kept: map[ref]types.UID{}}
	w.logf = log.New(io.MultiWriter(console, file), "", log.Lmicroseconds).Printf
	w.ledger, w.cleanups = newLedger(w.logf), []func(){func() { _ = file.Close() }}
	w.logf(`make chaos CHAOS_FLAGS="-seed=%d -faults=%d -kinds=%s -replicas=%d -soak=%s"`, s.seed, s.faults, s.kinds, s.replicas, s.soak)
	ctx, w.stop = context.WithCancel(ctx)
	for _, start := range []func(context.Context) error{w.startCluster, w.startGit, w.startAgents} {
		if err := start(ctx); err != nil {
			w.close()
			return nil, err
		}
	}
	return w, nil
}

func (w *world) close() {
	w.stop()
	w.background.Wait()
	for _, cleanup := range slices.Backward(w.cleanups) {
		cleanup()
	}
}

func (w *world) startCluster(ctx context.Context) (err error) {
	if w.cluster, err = testenv.Start(testenv.Options{ControllerManager: true}); err != nil {
		return err
	}
	w.cleanups = append(w.cleanups, w.cluster.Stop)
	config := rest.CopyConfig(w.cluster.Config)
	config.Timeout = 20 * time.Second
	if w.client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	if w.syncs, err = rig.NewSyncs(w.cluster); err != nil {
		return err
	}
	w.every(ctx, 150*time.Millisecond, w.completePods)
	w.every(ctx, 500*time.Millisecond, w.judgePasswords)
	// Old episodes are cut from a report, so the end of the run would be too late to read them.
	w.every(ctx, 3*time.Second, func(ctx context.Context) { _ = w.reportsClosed(ctx) })
	_, err = w.cluster.Kubectl("", "create", "namespace", namespace)
	return err
}

func (w *world) startGit(context.Context) error {
	server, err := gittest.Start(gittest.Options{Wrap: w.weather.overGit})
	if err != nil {
		return err
	}
	w.cleanups = append(w.cleanups, server.Close)
	w.repo, err = server.NewRepo("chaos")
	return err
}

func (w *world) every(ctx context.Context, pause time.Duration, do func(context.Context)) {
	w.background.Go(func() {
		for rig.Sleep(ctx, pause) == nil {
			do(ctx)
		}
	})
}

func (w *world) objects(resource string) dynamic.ResourceInterface {
	return w.client.Resource(versioned(resource)).Namespace(namespace)
}

// completePods plays the kubelet. The real Job and TTL controllers do the rest.
func (w *world) completePods(ctx context.Context) {
	pods, err := w.objects("pods").List(ctx, metav1.ListOptions{LabelSelector: runLabel, FieldSelector: "status.phase=Pending"})
	if err != nil {
		return
	}
	for _, pod := range pods.Items {
		job := metav1.GetControllerOf(&pod)
		if job == nil || pod.GetDeletionTimestamp() != nil {
			continue
		}
		patch := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q}, "status": {"phase": "Succeeded"}}`, pod.GetResourceVersion())
		_, err := w.objects("pods").Patch(ctx, pod.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		if err == nil || w.succeeded(ctx, pod.GetName()) {
			w.ledger.ran(pod.GetLabels()[runLabel], job.UID)
		}
	}
}

// succeeded finds out whether a write landed although a restart of the API server took its answer.
func (w *world) succeeded(ctx context.Context, pod string) (yes bool) {
	_ = rig.Poll(ctx, time.Minute, func() error {
		pods, err := w.objects("pods").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Succeeded,metadata.name=" + pod})
		yes = err == nil && len(pods.Items) > 0
		return err
	})
	return yes
}
