package engine

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/drift"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// maxRaces bounds how often one write is tried again at once because the object changed under it.
const maxRaces = 8

// errStale matches a write that lost a race with another writer.
var errStale = errors.New("it keeps changing while syncd writes it")

// untilCurrent runs a step on an object, and on a fresh copy for as long as it proves stale.
func (e *Engine) untilCurrent(t *target, current *live, step func(*live) error) error {
	for attempt := 1; ; attempt++ {
		err := step(current)
		if !errors.Is(err, errStale) || attempt == maxRaces {
			return err
		}
		if current, err = e.fetch(*t.kind, t.key); err != nil {
			return err
		}
	}
}

func (e *Engine) manifest(t *target) (apply.Manifest, error) {
	schema, err := e.hub.schemas.For(e.ctx, t.kind.Resource, t.kind.Kind)
	return apply.Manifest{Key: t.key, Sync: e.config.Sync, JSON: t.source.JSON, Schema: schema, StatusSubresource: t.kind.Status}, err
}

// scope says which fields an update is about.
type scope int

const (
	declaredFields scope = iota
	addedFieldsToo
	marksOnly
)

// update is a plan for one live object, with what it takes to send it and to learn from the answer.
type update struct {
	*apply.Plan
	engine  *Engine
	target  *target
	scope   scope
	live    *live
	content map[string]any
}

// plan makes no request, once the kind's schema is known.
func (e *Engine) plan(t *target, current *live, scope scope) (*update, error) {
	manifest, err := e.manifest(t)
	if err != nil {
		return nil, err
	}
	entry, _ := e.inventory.Get(t.key)
	u := &update{engine: e, target: t, scope: scope, live: current, content: current.Content()}
	policy := e.policy(t, u.content, scope)
	if len(entry.Accepted) > 0 {
		policy.Accepted = func(change apply.Change) bool { return slices.Contains(entry.Accepted, e.fingerprint(change)) }
	}
	e.mu.Lock()
	if s := e.slots[t.key]; s != nil && s.target != nil && s.target.hash != t.hash {
		policy.Previous = s.target.source.JSON
	}
	e.mu.Unlock()
	u.Plan, err = apply.NewPlan(manifest, u.content, policy)
	return u, err
}

func (e *Engine) policy(t *target, live map[string]any, scope scope) apply.Policy {
	return apply.Policy{
		Ignore: e.ignores(t, live), HandTools: e.hub.config.HandTools, TwoWay: e.config.Observe,
		RemoveAdded: scope == addedFieldsToo, MarksOnly: scope == marksOnly,
	}
}

func (e *Engine) fingerprint(change apply.Change) string {
	return e.inventory.Hash([]byte(change.Fingerprint()))
}

// send returns the server's answer, or the live object if there is nothing to send.
func (u *update) send(dryRun bool) (*unstructured.Unstructured, error) {
	if u.Empty() {
		return &unstructured.Unstructured{Object: u.content}, nil
	}
	answer, err := u.Send(u.engine.ctx, u.engine.resource(*u.target.kind, u.target.key), dryRun)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil, errStale
	}
	return answer, u.target.masked(err, u.content)
}

// written is what a real write led to.
type written struct {
	live    *live
	content map[string]any
	// confirmed are the changes that made a difference.
	confirmed []apply.Change
	changed   bool
}

// write is the one way in which a commit or a repair updates an object.
func (u *update) write() (written, error) {
	answer, err := u.send(false)
	if err != nil {
		return written{}, err
	}
	result := written{live: u.live, content: answer.Object, changed: answer.GetResourceVersion() != u.live.ResourceVersion}
	if result.changed {
		result.live, result.confirmed = u.engine.wrote(u.target, answer), u.Confirmed(answer.Object)
	}
	return result, nil
}

// wrote caches an answer, so that its echo is dropped and no later read goes back in time.
func (e *Engine) wrote(t *target, answer *unstructured.Unstructured) *live {
	result := newLive(answer, *t.kind)
	id := e.objectWatchID(*t.kind, t.key.Namespace)
	if w := e.watch(id); w != nil && answer.GetLabels()[object.ManagedLabel] != "" {
		w.informer.Wrote(answer, result)
	}
	for _, s := range e.hub.slotsOf(t.key) {
		if s.engine != e { // it shares the watch, and so loses the echo too
			s.engine.onEvent(id, s, drift.Event[live]{New: result, Last: result})
		}
	}
	if isCRD(t.key) {
		_, group, _ := strings.Cut(t.key.Name, ".")
		e.hub.KindsChanged(group)
	} else if isNamespace(t.key) {
		e.retryFailedRepairs()
	}
	return result
}

// accept remembers how the server's answer differs from the manifest: those are defaults and rewrites, and are never
// asked about again. Added fields count only if their removal was asked for. It reports whether others are left.
func (e *Engine) accept(t *target, answer map[string]any, addedToo bool) (accepted []string, addedLeft bool, err error) {
	manifest, err := e.manifest(t)
	if err != nil {
		return nil, false, err
	}
	rest, err := apply.NewPlan(manifest, answer, e.policy(t, answer, addedFieldsToo))
	if err != nil {
		return nil, false, err
	}
	entry, _ := e.inventory.Get(t.key)
	for _, change := range rest.Changes {
		if print := e.fingerprint(change); !change.Added || addedToo || slices.Contains(entry.Accepted, print) {
			accepted = append(accepted, print)
		} else {
			addedLeft = true
		}
	}
	return accepted, addedLeft, nil
}

// learn is accept outside a commit.
func (u *update) learn(answer map[string]any) error {
	accepted, _, err := u.engine.accept(u.target, answer, u.scope == addedFieldsToo)
	if err == nil {
		u.engine.note(u.target.key, func(entry *prune.Entry) { entry.Accepted = accepted })
	}
	return err
}
