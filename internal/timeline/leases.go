package timeline

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// renewalWait is longer than the time between an agent's renewals.
const renewalWait = 3 * time.Second

// IdleLeases returns those of the Syncs' Leases that no running agent holds. One that cannot be read is not among them.
func IdleLeases(ctx context.Context, client dynamic.Interface, syncs []*v1alpha1.Sync) map[string]bool {
	expired := map[string]*coordinationv1.Lease{}
	idle, asked := map[string]bool{}, map[string]bool{"": true}
	for _, sync := range syncs {
		id := sync.Status.Lease
		if asked[id] {
			continue
		}
		asked[id] = true
		switch lease, err := readLease(ctx, client, id); {
		case apierrors.IsNotFound(err), err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == "":
			idle[id] = true
		case err == nil && looksExpired(lease.Spec):
			expired[id] = lease
		}
	}
	// This machine's clock may be ahead of the agent's, so only a missing renewal is proof.
	if len(expired) > 0 && wake.Sleep(ctx, renewalWait) {
		for id, before := range expired {
			if lease, err := readLease(ctx, client, id); err == nil && lease.ResourceVersion == before.ResourceVersion {
				idle[id] = true
			}
		}
	}
	return idle
}

func readLease(ctx context.Context, client dynamic.Interface, id string) (*coordinationv1.Lease, error) {
	namespace, name, _ := strings.Cut(id, "/")
	return kube.Leases(client, namespace).Get(ctx, name)
}

func looksExpired(spec coordinationv1.LeaseSpec) bool {
	return spec.RenewTime == nil || time.Since(spec.RenewTime.Time) > time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second
}

// unserved says why a Sync's status and reports are out of date, or returns "".
func (s Snapshot) unserved(sync *v1alpha1.Sync) string {
	if !s.IdleLeases[sync.Status.Lease] {
		return ""
	}
	namespace, _, _ := strings.Cut(sync.Status.Lease, "/")
	return "no agent is running for it, so this is its last known state; see `kubectl get pods -n " + namespace + "`"
}
