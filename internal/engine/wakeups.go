package engine

import (
	"context"
	"time"

	"github.com/syncd-dev/syncd/internal/wake"
)

// trigger is a set of things that a rollout waits for.
type trigger uint32

const (
	onKinds   trigger = 1 << iota // CRDs and APIServices
	onHealth                      // the health of an enforced object
	onObjects                     // an object that is not enforced: a hook, one to be pruned, one that failed
	onPeers                       // other Syncs
)

func (e *Engine) wakeFor(cause trigger) {
	if trigger(e.waitsFor.Load())&cause != 0 {
		wake.Signal(e.wake)
	}
}

// Retry runs a pass now.
func (e *Engine) Retry() {
	e.access.forgetReviews()
	e.retryFailedRepairs()
	e.retried.Add(1)
	wake.Signal(e.wake)
}

func (e *Engine) objectsChanged() {
	e.broadcast()
	e.wakeFor(onObjects)
}

func (e *Engine) broadcast() {
	e.mu.Lock()
	defer e.mu.Unlock()
	close(e.summary.changed)
	e.summary.changed = make(chan struct{})
}

// await waits a short while for a condition on objects or their health.
func (e *Engine) await(ctx context.Context, limit time.Duration, done func() bool) {
	timeout := time.After(limit)
	for {
		e.mu.Lock()
		changed := e.summary.changed
		e.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}
