package engine

import (
	"slices"
	"time"

	"github.com/syncd-dev/syncd/internal/inventory"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// askApproval shows the set of deletions that wait, or releases it if exactly that set has been approved.
func (p *pass) askApproval(requests []prune.Request) (released bool) {
	e := p.engine
	digest := prune.Digest(requests)
	released = digest != "" && digest == p.settings.approve
	asked := map[object.Key]bool{}
	for _, request := range requests {
		asked[request.Key] = true
	}
	for _, entry := range e.inventory.Select(func(entry *prune.Entry) bool { return entry.Deletion.Waiting != "" && !asked[entry.Key] }) {
		e.inventory.Update(entry.Key, func(entry *prune.Entry) { entry.Deletion.Waiting = "" })
	}
	status := v1alpha1.PruneStatus{Digest: digest, WaitingCount: len(requests)}
	for _, request := range requests {
		reason := e.safe(request.Reason)
		e.inventory.Update(request.Key, func(entry *prune.Entry) {
			if entry.Deletion.Waiting = reason; released {
				entry.Deletion.Waiting, entry.Deletion.Approved = "", request.UID
			}
		})
		if status.WaitingKinds == nil {
			status.WaitingKinds = map[string]int{}
		}
		status.WaitingKinds[request.Key.Kind]++
		status.Waiting = append(status.Waiting, v1alpha1.PendingPrune{Object: v1alpha1.ObjectRef(request.Key), Reason: reason})
	}
	if released {
		e.config.Log.Info("deletions were approved", "count", len(requests), "digest", digest)
		p.againAt(time.Now())
		return true
	}
	inventory.SortByDanger(status.Waiting)
	status.Waiting = slices.Clone(status.Waiting[:min(len(status.Waiting), listedPrunes)])
	p.progress.Prune = status
	return false
}

func (e *Engine) lastPrune() v1alpha1.PruneStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.summary.progress.Prune
}
