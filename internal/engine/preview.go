package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/internal/report"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// Difference is what a commit would do to one object.
type Difference struct {
	Object v1alpha1.ObjectRef `json:"object"`
	// Action is Create, Update, Prune, Keep or Fail.
	Action string                 `json:"action"`
	Origin string                 `json:"origin,omitempty"`
	Fields []v1alpha1.FieldChange `json:"fields,omitempty"`
	// Message is the error, or why a prune would wait.
	Message string `json:"message,omitempty"`
	// Unconfirmed says that a dry run was not allowed, so that the fields were compared locally.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Preview says what a commit would change and prune, by dry runs. The engine must be ReadOnly.
func (e *Engine) Preview(ctx context.Context, commit *Commit) ([]Difference, error) {
	d, err := e.declare(commit)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var differences []Difference
	add := func(key object.Key, difference Difference, err error) {
		if difference.Object = v1alpha1.ObjectRef(key); err != nil {
			difference.Action, difference.Message = "Fail", brief(err)
		}
		if difference.Message = e.safe(difference.Message); difference.Action != "" {
			mu.Lock()
			defer mu.Unlock()
			differences = append(differences, difference)
		}
	}
	err = inParallel(ctx, e, d.objects, func(t *target) {
		difference, err := e.previewObject(t)
		difference.Origin = t.origin()
		add(t.key, difference, err)
	})
	if err != nil {
		return nil, err
	}
	p := &pass{rollout: &rollout{engine: e, commit: commit}, ctx: ctx, settings: e.settings.Load()}
	p.hooks = &hookRun{pass: p}
	p.markRemoved(d, "")
	for _, c := range p.locate(p.removed) {
		if p.settings.prune && !c.Hook && (c.live != nil || c.err != nil) {
			difference, err := e.previewPrune(c)
			add(c.Key, difference, err)
		}
	}
	slices.SortFunc(differences, func(a, b Difference) int { return object.Key(a.Object).Compare(object.Key(b.Object)) })
	return differences, ctx.Err()
}

func (e *Engine) previewObject(t *target) (difference Difference, err error) {
	if t.err != nil {
		return difference, t.err
	}
	current, err := e.fetch(*t.kind, t.key)
	if err != nil {
		return difference, err
	}
	err = e.untilCurrent(t, current, func(current *live) (err error) {
		if current == nil {
			difference, err = e.previewCreate(t)
		} else if !t.createOnly {
			difference, err = e.previewUpdate(t, current)
		}
		return err
	})
	return difference, err
}

func (e *Engine) previewCreate(t *target) (Difference, error) {
	if entry, _ := e.inventory.Get(t.key); entry.Manifest == t.hash && (entry.Outcome != "" || t.expires) {
		return Difference{}, nil
	}
	// Only a refusal of the manifest itself counts: its namespace or its kind may come with the same commit.
	if manifest, err := e.manifest(t); err == nil {
		if _, err = apply.Create(e.ctx, e.resource(*t.kind, t.key), manifest, true); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return Difference{}, t.masked(err, nil)
		}
	}
	return Difference{Action: "Create"}, nil
}

func (e *Engine) previewUpdate(t *target, current *live) (Difference, error) {
	if err := e.claim(current); err != nil {
		return Difference{}, err
	}
	u, err := e.plan(t, current, declaredFields)
	if err != nil || len(u.Changes) == 0 {
		return Difference{}, err
	}
	var difference Difference
	changes := u.Likely()
	switch answer, err := u.send(true); {
	case err == nil:
		changes = u.Confirmed(answer.Object)
	case apierrors.IsForbidden(err):
		difference.Unconfirmed = true
	case errors.Is(err, apply.ErrImmutable) && t.recreate:
		difference.Message = "it would be re-created, because " + err.Error()
	default:
		return Difference{}, err
	}
	changes = slices.DeleteFunc(changes, func(change apply.Change) bool {
		last := change.Path[len(change.Path)-1].Field
		return last == object.ManagedLabel || last == object.OwnerAnnotation
	})
	if len(changes) > 0 {
		difference.Action, difference.Fields = "Update", report.Fields(t.key, changes, e.secrets())
	}
	return difference, nil
}

func (e *Engine) previewPrune(c *candidate) (Difference, error) {
	if c.err != nil {
		return Difference{}, c.err
	}
	r, err := e.judge(c.Entry, c.live, nil)
	switch {
	case r.refused, r.Action == prune.Keep:
		return Difference{Action: "Keep", Message: r.Reason}, err
	case r.Action == prune.Ask:
		return Difference{Action: "Prune", Message: "after approval: " + r.Reason}, err
	}
	return Difference{Action: "Prune"}, err
}
