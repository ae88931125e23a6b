package engine

import (
	"context"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/internal/inventory"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// inherit takes over the inventory of an earlier Sync of the same name. That one may have had another repository, so
// what this one does not declare is pruned only with approval.
func (e *Engine) inherit() {
	previous := e.inventory.Header().SyncUID
	if e.config.UID == "" || previous == e.config.UID {
		return
	}
	e.inventory.UpdateHeader(func(header *inventory.Header) { header.SyncUID, header.Applied.Recipe = e.config.UID, "" })
	if previous == "" {
		return
	}
	for _, entry := range e.inventory.Select(func(*prune.Entry) bool { return true }) {
		e.inventory.Update(entry.Key, func(entry *prune.Entry) { entry.Recovered = true })
	}
}

// recover enters an object that bears the Sync's mark and is not in its inventory.
func (e *Engine) recover(key object.Key, kind kube.Kind, uid types.UID) {
	if !e.config.Observe && e.inventory.Add(prune.Entry{Key: key, Resource: resourceName(kind), UID: uid, Recovered: true}) {
		wake.Signal(e.wake)
	}
}

func (e *Engine) inventoryLost() bool {
	return !e.config.Observe && !e.inventory.Stored() && e.config.AppliedRevision != "" && e.Applied().Digest == ""
}

// rebuild looks through every kind for the Sync's marks, since the watches cover only the kinds that are still declared.
func (e *Engine) rebuild(ctx context.Context, d *declaration) error {
	namespaces := map[string]bool{"": true}
	if e.hub.config.Watching != ClusterWide || e.config.Account != "" {
		for key := range d.byKey {
			namespaces[key.Namespace] = true
		}
	}
	selector := object.ManagedLabel + "=" + strconv.Itoa(object.Bucket(e.config.Sync))
	return inParallel(ctx, e, d.catalog.Listable(), func(kind kube.Kind) {
		for namespace := range namespaces {
			// A kind that cannot be listed leaves its objects where they are, which is the safe side.
			items, _ := e.list(kind, namespace, selector)
			for _, item := range items {
				if key := keyOf(kind, &item); object.Owner(item.Annotations[object.OwnerAnnotation], key) == e.config.Sync {
					e.recover(key, kind, item.UID)
				}
			}
		}
	})
}
