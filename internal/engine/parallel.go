package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// inParallel works on items with a rollout's share of the hub. When ctx ends it starts no more, and returns without
// waiting for those under way.
func inParallel[T any](ctx context.Context, e *Engine, items []T, work func(T)) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(rolloutWorkers, len(items)) {
		if !e.enter() {
			return fmt.Errorf("the Sync has stopped: %w", context.Canceled)
		}
		workers.Go(func() {
			defer e.working.Done()
			for i := next.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				e.hub.turns <- struct{}{}
				if ctx.Err() == nil {
					work(items[i])
				}
				<-e.hub.turns
			}
		})
	}
	done := make(chan struct{})
	go func() {
		workers.Wait()
		close(done)
	}()
	select {
	case <-ctx.Done():
	case <-done:
	}
	return ctx.Err()
}
