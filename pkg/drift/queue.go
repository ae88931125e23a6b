package drift

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

const (
	firstKeyRetry = 20 * time.Millisecond
	lastKeyRetry  = 30 * time.Second
)

// Queue hands keys to workers. A key is with one worker at a time, and one that fails comes back with its own back-off.
type Queue[Key comparable] struct {
	keys workqueue.TypedRateLimitingInterface[Key]
}

// NewQueue returns an empty queue.
func NewQueue[Key comparable]() *Queue[Key] {
	return &Queue[Key]{workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstKeyRetry, lastKeyRetry))}
}

// Add queues a key, unless it is waiting already.
func (q *Queue[Key]) Add(key Key) { q.keys.Add(key) }

// AddAt queues a key at a later time.
func (q *Queue[Key]) AddAt(key Key, at time.Time) { q.keys.AddAfter(key, time.Until(at)) }

// Run works on keys until ctx ends, and returns when the last worker has stopped.
func (q *Queue[Key]) Run(ctx context.Context, workers int, work func(context.Context, Key) error) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for q.workOnOne(ctx, work) {
			}
		})
	}
	<-ctx.Done()
	q.keys.ShutDown()
	running.Wait()
}

func (q *Queue[Key]) workOnOne(ctx context.Context, work func(context.Context, Key) error) bool {
	key, closed := q.keys.Get()
	if closed {
		return false
	}
	defer q.keys.Done(key)
	if ctx.Err() == nil && work(ctx, key) != nil {
		q.keys.AddRateLimited(key)
	} else {
		q.keys.Forget(key)
	}
	return true
}
