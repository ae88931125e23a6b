package engine

import (
	"context"
	"reflect"
	"time"

	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

const (
	firstPassRetry = 200 * time.Millisecond
	lastPassRetry  = time.Minute
	// passGap lets a burst of events share a pass.
	passGap = 20 * time.Millisecond
)

// Phase is how far a commit has come.
type Phase int

// The phases. A Waiting commit goes on by itself once the wait is over, and so does a Failed one once its cause is gone.
const (
	Applying Phase = iota + 1
	Waiting
	Applied
	Failed
)

// Reasons that other packages act on.
const (
	ReasonRenderFailed = "RenderFailed"
	ReasonSuspended    = "Suspended"
	// ReasonClusterError is a failure before the commit's objects were entered into the inventory.
	ReasonClusterError = "ClusterError"
	reasonApplyFailed  = "ApplyFailed"
)

// Progress is the result of the newest pass over a commit. Its text is redacted.
type Progress struct {
	Commit          *Commit
	Phase           Phase
	Reason, Message string
	Objects         int
	// Failures holds the first ones, each with its file and line.
	Failures    []string
	HooksNotRun []string
	Prune       v1alpha1.PruneStatus
	// Pruning says that deletions are under way, which need nobody's help. Pruned says that none is left.
	Pruning, Pruned bool
	WaitsForPods    bool
	// Attempts counts the failed passes in a row.
	Attempts int
}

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
	e.retryFailedRepairs()
	e.retried.Add(1)
	wake.Signal(e.wake)
}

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

func (e *Engine) publish(progress Progress) {
	e.mu.Lock()
	old := e.summary.progress
	e.summary.progress = progress
	e.mu.Unlock()
	sameCommit := old.Commit == progress.Commit
	if old.Commit, progress.Commit = nil, nil; !sameCommit || !reflect.DeepEqual(old, progress) {
		e.config.OnChange()
	}
}

// Resume enforces what is still applied of an earlier commit, for when the newest cannot be. If the newest is given,
// the objects that it removes are left out.
func (e *Engine) Resume(ctx context.Context, applied, newest *Commit) error {
	d, err := e.declare(applied)
	if err != nil {
		return err
	}
	targets := d.objects
	if newest != nil {
		if next, err := e.resolve(newest, d.catalog, nil); err == nil {
			targets = nil
			for _, t := range d.objects {
				if next.byKey[t.key] != nil {
					targets = append(targets, t)
				}
			}
		}
	}
	_, err = e.activate(ctx, targets)
	return err
}

// activate enforces the manifests that are applied already, and returns the others.
func (e *Engine) activate(ctx context.Context, targets []*target) (pending []*target, err error) {
	var fresh []*target
	e.mu.Lock()
	for _, t := range targets {
		s := e.slots[t.key]
		switch {
		case t.err != nil, s != nil && s.committing:
			pending = append(pending, t)
		case s != nil && s.target == t:
		case s != nil && s.target != nil && s.target.hash == t.hash && *s.kind == *t.kind:
			s.target = t // only its file or line is new
		case e.config.Observe || !e.config.Once && e.isApplied(t):
			e.slot(t.key, t.kind) // an unfiltered watch keeps only the objects that have one
			fresh = append(fresh, t)
		default:
			pending = append(pending, t)
		}
	}
	e.mu.Unlock()
	return pending, inParallel(ctx, e, fresh, func(t *target) {
		s := e.lock(t.key, t.kind)
		defer s.unlock()
		if ctx.Err() != nil {
			return
		}
		_, _, _ = e.cached(*t.kind, t.key) // starts the watch, whose first events need not queue the slot
		e.mu.Lock()
		e.enforce(s, t)
		e.mu.Unlock()
		if e.examine(s) != nil {
			e.hub.queue.Add(s)
		}
	})
}

func (e *Engine) isApplied(t *target) bool {
	entry, _ := e.inventory.Get(t.key)
	return entry.Manifest == t.hash
}
