package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/internal/inventory"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/prune"
)

const (
	// listedPrunes is how many deletions a status names.
	listedPrunes = 25
	// goneWait lets an ordinary deletion finish within its pass.
	goneWait = time.Second
)

// candidate is an object that the commit no longer declares.
type candidate struct {
	prune.Entry
	kind kube.Kind
	live *live // nil once it is gone
	// blocked says why it cannot be deleted now, and err that this is an error to be retried.
	blocked string
	err     error
	ruling  ruling
}

// prune deletes what the guards allow, in the reverse order of applying. The whole commit has been applied.
func (p *pass) prune() error {
	e := p.engine
	p.waitFor(onObjects | onKinds)
	enabled := p.settings.prune || p.commit.Teardown
	var siblings map[string]Siblings
	if enabled {
		siblings = p.siblings() // before the claimants are asked for, who are known only once these have rendered
	}
	candidates := p.handOver(p.locate(p.removed))
	if err := p.ctx.Err(); err != nil || !enabled {
		p.progress.Pruned = true
		return err
	}
	if p.behind(candidates, siblings) {
		p.progress.Prune, p.progress.Pruning = e.lastPrune(), true
		return nil
	}
	if err := p.judgeAll(candidates, siblings); err != nil {
		return err
	}
	var requests []prune.Request
	for _, c := range candidates {
		if c.ruling.Action == prune.Ask && c.blocked == "" {
			requests = append(requests, prune.Request{Key: c.Key, UID: c.live.UID, Since: c.Deletion.Since, Reason: c.ruling.Reason})
		}
	}
	if p.askApproval(requests) {
		p.progress.Pruning = true
		return nil
	}
	if err := p.deleteInOrder(candidates); err != nil {
		return err
	}
	p.sumUp(candidates, len(requests) > 0)
	return nil
}

// locate reads the candidates, and forgets those that are no longer this Sync's.
func (p *pass) locate(entries []prune.Entry) []*candidate {
	e := p.engine
	candidates := make([]*candidate, len(entries))
	for i, entry := range entries {
		candidates[i] = &candidate{Entry: entry}
	}
	err := inParallel(p.ctx, e, candidates, func(c *candidate) {
		if c.kind, c.err = e.kindOf(c.Entry); c.err != nil {
			return
		}
		s := e.lock(c.Key, &c.kind) // waits for a write that an earlier commit left under way
		defer s.unlock()
		c.Entry, _ = e.inventory.Get(c.Key)
		if c.kind.Listable {
			c.live, c.err = e.read(c.kind, c.Key)
		} else {
			c.live, c.err = e.fetch(c.kind, c.Key)
		}
	})
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		// A finished Job is remembered while a doubtful removal may still be reverted, or it would run again.
		remembered := c.live == nil && c.Outcome != "" && c.Deletion.Mass != ""
		lost := c.err == nil && !remembered && (c.live == nil || c.live.Owner != e.config.Sync)
		if lost {
			e.forget(c.Key)
		}
		return lost
	})
}

// kindOf falls back on the recorded resource for a kind that is no longer served, where the server's own "not found"
// then settles it. A group that fails discovery is unknown, not absent.
func (e *Engine) kindOf(entry prune.Entry) (kube.Kind, error) {
	catalog, err := e.hub.Discovery.Catalog(e.ctx, time.Time{})
	if err != nil {
		return kube.Kind{}, err
	}
	version, resource, _ := strings.Cut(entry.Resource, "/")
	kind, err := catalog.Find(entry.Key.GroupKind().WithVersion(version))
	if err != nil {
		kind, err = catalog.Find(entry.Key.GroupKind().WithVersion(""))
	}
	if errors.Is(err, kube.ErrNotServed) && resource != "" {
		return kube.Kind{Resource: entry.Key.GroupKind().WithVersion(version).GroupVersion().WithResource(resource), Kind: entry.Key.Kind}, nil
	}
	if err != nil {
		e.hub.Discovery.Invalidate()
	}
	return kind, err
}

// deleteInOrder goes on to the next stage when the objects of one are gone, or have had their time.
func (p *pass) deleteInOrder(candidates []*candidate) error {
	e := p.engine
	order := func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(pruneWave(b), pruneWave(a)), cmp.Compare(apply.StageOf(b.Key.GroupKind()), apply.StageOf(a.Key.GroupKind())))
	}
	due := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool {
		return c.live == nil || c.err != nil || c.blocked != "" || c.ruling.Action == prune.Ask
	})
	slices.SortFunc(due, order)
	for len(due) > 0 {
		size := 1
		for size < len(due) && order(due[0], due[size]) == 0 {
			size++
		}
		stage := due[:size]
		if err := inParallel(p.ctx, e, stage, p.carryOut); err != nil {
			return err
		}
		e.awaitGone(p.ctx, stage)
		if p.stillGoing(stage) {
			p.progress.Pruning = true
			return p.ctx.Err()
		}
		due = due[size:]
	}
	return nil
}

// pruneWave puts Namespaces and CRDs after every wave, since they take their contents with them.
func pruneWave(c *candidate) int64 {
	if apply.StageOf(c.Key.GroupKind()) == apply.FoundationStage {
		return -1 << 62
	}
	return int64(c.Wave)
}

func (p *pass) carryOut(c *candidate) {
	e := p.engine
	s := e.lock(c.Key, &c.kind)
	defer s.unlock()
	if c.live.deleting() || p.ctx.Err() != nil {
		return
	}
	if err := e.paused(c.Key); err != nil {
		c.blocked = err.Error()
		return
	}
	action := Pruned
	if c.ruling.Action == prune.Keep {
		action, c.err = Kept, prune.HandOver(e.ctx, e.resource(c.kind, c.Key), c.Key, c.live.unstructured(), "")
	} else {
		c.err = e.remove(c.kind, c.live)
	}
	if c.err == nil {
		e.config.OnAction(c.Key, action)
	}
}

func (e *Engine) remove(kind kube.Kind, current *live) error {
	err := prune.Remove(e.ctx, e.resource(kind, current.Key), current.unstructured())
	if apierrors.IsConflict(err) {
		return errStale
	}
	return err
}

// awaitGone waits a moment for deleted objects to leave the watch, and notes how each stands.
func (e *Engine) awaitGone(ctx context.Context, deleted []*candidate) {
	left := slices.DeleteFunc(slices.Clone(deleted), func(c *candidate) bool { return c.err != nil || c.blocked != "" || c.live.deleting() })
	e.await(ctx, goneWait, func() bool {
		left = slices.DeleteFunc(left, func(c *candidate) bool {
			current, watched, _ := e.cached(c.kind, c.Key)
			if !watched {
				current, c.err = e.fetch(c.kind, c.Key)
			}
			if c.live = current; current != nil && current.Owner != e.config.Sync {
				c.live = nil
			}
			return c.live == nil
		})
		return len(left) == 0
	})
}

// stillGoing forgets what is gone, and reports whether the next stage has to wait. A finalizer is never stripped.
func (p *pass) stillGoing(stage []*candidate) bool {
	going := false
	for _, c := range stage {
		switch {
		case errors.Is(c.err, errStale):
			going, p.retry, c.err = true, true, nil
		case c.err != nil || c.blocked != "":
		case c.live == nil:
			p.engine.forget(c.Key)
		case !p.overdue("deleting "+c.Key.ID(), p.engine.hub.config.FinalizerWait):
			going = true
			p.againAt(time.Now().Add(p.engine.hub.config.FinalizerWait / 10))
		default:
			c.blocked = "it is still being deleted" + finalizersOf(c.live)
		}
	}
	return going
}

func (p *pass) sumUp(candidates []*candidate, waiting bool) {
	e := p.engine
	var blocked []v1alpha1.PendingPrune
	podsNeeded := false
	for _, c := range candidates {
		if c.err != nil {
			c.blocked, p.retry = brief(c.err), true
		}
		if c.blocked != "" {
			blocked = append(blocked, v1alpha1.PendingPrune{Object: v1alpha1.ObjectRef(c.Key), Reason: e.safe(c.blocked)})
		} else if c.live == nil && !waiting {
			e.forget(c.Key)
		}
		podsNeeded = podsNeeded || c.blocked == InUse
	}
	inventory.SortByDanger(blocked)
	p.progress.Prune.Blocked = blocked[:min(len(blocked), listedPrunes)]
	p.progress.Pruned = len(blocked) == 0 && !waiting && !p.progress.Pruning
	p.progress.WaitsForPods = podsNeeded
	e.releaseUnused(podsNeeded)
}
