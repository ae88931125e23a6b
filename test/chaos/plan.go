//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/pkg/object"
)

const handManager = "kubectl-edit"

// step is one line of the log. It holds all that it needs, so the plan never depends on how the run goes.
type step struct {
	what  string
	do    func(context.Context, *world) error
	pause time.Duration
}

// planner turns a seed into steps.
type planner struct {
	random *rand.Rand
	model  *model
	tree   map[string]string
	faults []fault
	deck   []fault
}

func newPlanner(seed uint64, faults []fault) *planner {
	return &planner{random: rand.New(rand.NewPCG(seed, 0)), model: newModel(), faults: faults}
}

func (p *planner) upTo(limit time.Duration) time.Duration {
	return time.Duration(p.random.Int64N(int64(limit))).Truncate(time.Millisecond)
}

// round is a change, a fault that lands while the agent works on it, and more changes while the fault lasts.
// One round in three ends early, so that faults overlap.
func (p *planner) round() []step {
	opening := p.commit(p.model.change(p.random))
	opening.pause = p.upTo(400 * time.Millisecond)
	f := p.draw()
	lasts := f.lasts + p.upTo(2*time.Second)
	steps := []step{opening, {what: fmt.Sprintf("FAULT %s for %s", f.name, lasts), do: func(_ context.Context, w *world) error {
		w.injected++
		return f.inject(w, lasts)
	}}}
	left := lasts + p.upTo(3*time.Second)
	if p.random.IntN(3) == 0 {
		left = lasts / 2
	}
	// The first is a commit, or a fault of Git or of the cache might meet no fetch.
	for first := true; left > 0; first = false {
		next := p.edit()
		if first || p.random.IntN(3) == 0 {
			next = p.commit(p.model.change(p.random))
		}
		next.pause = p.upTo(1500 * time.Millisecond)
		steps, left = append(steps, next), left-next.pause
	}
	return steps
}

// draw deals from a shuffled deck, so that every kind has its turn before any has a second.
func (p *planner) draw() fault {
	if len(p.deck) == 0 {
		p.deck = slices.Clone(p.faults)
		p.random.Shuffle(len(p.deck), func(i, j int) { p.deck[i], p.deck[j] = p.deck[j], p.deck[i] })
	}
	f := p.deck[0]
	p.deck = p.deck[1:]
	return f
}

// commit brings Git to the model's present state.
func (p *planner) commit(what string, retired []ref) step {
	next := p.model.files()
	changed := maps.Clone(next)
	maps.DeleteFunc(changed, func(name, content string) bool { return p.tree[name] == content })
	removed := slices.DeleteFunc(slices.Sorted(maps.Keys(p.tree)), func(name string) bool { return next[name] != "" })
	p.tree = next
	return step{what: fmt.Sprintf("commit (release %d): %s", p.model.release, what), do: func(ctx context.Context, w *world) (err error) {
		w.ledger.retire(retired...)
		if w.revision, err = w.repo.TryCommit(changed, removed...); err != nil {
			return err
		}
		w.commits++
		// A refresh that fails is no loss: the agent polls.
		_, _ = w.syncs.Refresh(ctx, mainSync), w.syncs.Refresh(ctx, otherSync)
		return nil
	}}
}

var handPatches = map[string]string{
	"deployments": `{"spec": {"minReadySeconds": 99}}`,
	"configmaps":  `{"data": {"colour": "red"}}`,
	"secrets":     `{"data": {"colour": "cmVk"}}`,
}

// edit spares the apps with an odd number, so that any report about one of those is false.
func (p *planner) edit() step {
	id := p.model.apps[p.random.IntN(len(p.model.apps))].id
	objects := app{id: id + id%2}.objects()
	target := objects[p.random.IntN(len(objects))]
	verb, patch := "edit", handPatches[target.resource]
	switch p.random.IntN(6) {
	case 0:
		verb, patch = "delete", ""
	case 1:
		verb, patch = "unlabel", fmt.Sprintf(`{"metadata": {"labels": {%q: null}}}`, object.ManagedLabel)
	}
	return step{what: fmt.Sprintf("by hand: %s %s", verb, target), do: func(ctx context.Context, w *world) (err error) {
		w.ledger.touch(target, patch == "")
		if patch == "" {
			err = w.objects(target.resource).Delete(ctx, target.name, metav1.DeleteOptions{})
		} else {
			_, err = w.objects(target.resource).Patch(ctx, target.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: handManager})
		}
		if err != nil {
			w.logf("  it failed: %v", err)
		} else {
			w.edits++
		}
		return nil
	}}
}
