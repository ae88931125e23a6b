package engine

import (
	"context"
	"time"

	"github.com/syncd-dev/syncd/internal/wake"
)

const (
	firstPassRetry = 200 * time.Millisecond
	lastPassRetry  = time.Minute
	// passGap lets a burst of events share a pass.
	passGap = 20 * time.Millisecond
)

// rollout is what the passes over one commit remember.
type rollout struct {
	engine   *Engine
	commit   *Commit
	passes   int
	attempts int
	// since holds when each wait began, and contents what each Namespace or CRD was found to hold.
	since    map[string]time.Time
	contents contentsMemo
}

// Run rolls a commit out, and sees to whatever is left of it, until ctx ends. Only one Run may go on at a time.
func (e *Engine) Run(ctx context.Context, commit *Commit) {
	r := &rollout{engine: e, commit: commit, since: map[string]time.Time{}}
	e.access.forgetReviews()
	for ctx.Err() == nil {
		select {
		case <-e.wake:
		default:
		}
		e.waitsFor.Store(0)
		r.passes++
		p := &pass{rollout: r, ctx: ctx, settings: e.settings.Load()}
		progress := p.run()
		if ctx.Err() != nil {
			return
		}
		if p.retry {
			p.againAt(time.Now().Add(min(firstPassRetry<<min(r.attempts, 20), lastPassRetry)))
			r.attempts++
		} else {
			r.attempts = 0
		}
		progress.Attempts = r.attempts
		e.publish(progress)
		var timer <-chan time.Time
		if !p.next.IsZero() {
			timer = time.After(time.Until(p.next))
		}
		select {
		case <-ctx.Done():
		case <-timer:
		case <-e.wake:
			wake.Sleep(ctx, passGap)
		}
	}
}
