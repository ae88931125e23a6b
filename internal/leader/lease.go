package leader

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/syncd-dev/syncd/internal/kube"
)

// Lease is one term of leadership. Once past its deadline it is over for good, even if a late renewal succeeds.
type Lease struct {
	ended context.Context
	end   context.CancelCauseFunc

	mu       sync.Mutex
	deadline time.Time
	timer    *time.Timer
}

var errExpired = fmt.Errorf("%w: it could not be renewed in time", ErrLost)

func newLease() *Lease {
	ended, end := context.WithCancelCause(context.Background())
	return &Lease{ended: ended, end: end}
}

// Fence refuses to start any request but a GET once the lease is over, and cancels those under way. A request that has
// already left can still land, so updates and deletions need preconditions too.
func (l *Lease) Fence(next http.RoundTripper) http.RoundTripper { return fence{l, next} }

func (l *Lease) extend(deadline time.Time) {
	if l.check() != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
	l.deadline = deadline
	l.timer = time.AfterFunc(time.Until(deadline), func() { _ = l.check() })
}

// check reads the clock itself: in a process that has just been thawed, the timer may not have fired yet.
func (l *Lease) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stands still while the machine sleeps, so the wall clock counts too.
	if now := time.Now(); l.timer != nil && (!now.Before(l.deadline) || now.Round(0).After(l.deadline)) {
		l.end(errExpired)
	}
	return context.Cause(l.ended)
}

// bind returns a context that also ends with the lease.
func (l *Lease) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.ended, func() { cancel(context.Cause(l.ended)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

type fence struct {
	lease *Lease
	next  http.RoundTripper
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return f.next.RoundTrip(request)
	}
	if err := f.lease.check(); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	// A request that waits for a connection must not leave after the deadline either.
	ctx, cancel := f.lease.bind(request.Context())
	return kube.RoundTripIn(ctx, cancel, f.next, request)
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (f fence) WrappedRoundTripper() http.RoundTripper { return f.next }
