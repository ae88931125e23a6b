package engine

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// create makes an object, and first the Sync's default namespace if that is what is missing.
func (e *Engine) create(t *target) (written, error) {
	manifest, err := e.manifest(t)
	if err != nil {
		return written{}, err
	}
	answer, err := apply.Create(e.ctx, e.resource(*t.kind, t.key), manifest, false)
	if namespaceMissing(err) {
		if err = e.createNamespace(t.key.Namespace); err == nil {
			answer, err = apply.Create(e.ctx, e.resource(*t.kind, t.key), manifest, false)
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return written{}, errStale
	}
	if err != nil {
		return written{}, t.masked(err, nil)
	}
	return written{live: e.wrote(t, answer), content: answer.Object, changed: true}, nil
}

func namespaceMissing(err error) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Kind == "namespaces"
}

func (e *Engine) createNamespace(name string) error {
	d := e.declared.Load()
	if d.byKey[object.Key{Kind: "Namespace", Name: name}] != nil {
		return fmt.Errorf("its namespace %s does not exist yet", name)
	}
	if name != d.DefaultNamespace {
		return fmt.Errorf("its namespace %s does not exist; declare it in Git, or make it the default namespace", name)
	}
	return e.access.cluster.CreateNamespace(e.ctx, name)
}

// expectNewUID clears a recorded UID before its object is made again. If the agent then dies, the new object goes by
// its owner mark, and does not pass for someone else's.
func (e *Engine) expectNewUID(key object.Key) error {
	if !e.inventory.Update(key, func(entry *prune.Entry) { entry.UID = "" }) {
		return nil
	}
	return e.inventory.Save(e.ctx)
}
