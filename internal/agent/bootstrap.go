package agent

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// bootstrap creates the Sync of `run --repo`. Of an existing one it changes only the URL, ref and path.
func bootstrap(ctx context.Context, cluster *kube.Cluster, wanted *v1alpha1.Sync) error {
	syncs := kube.Syncs(cluster.Dynamic, wanted.Namespace)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		existing, err := syncs.Get(ctx, wanted.Name)
		if apierrors.IsNotFound(err) {
			_, err = syncs.Create(ctx, wanted)
		}
		if existing == nil {
			return err
		}
		from, to := &existing.Spec.Source, wanted.Spec.Source
		if from.URL != to.URL || from.Ref != to.Ref || from.Path != to.Path {
			from.URL, from.Ref, from.Path = to.URL, to.Ref, to.Path
			_, err = syncs.Update(ctx, existing)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("writing Sync %s for --repo: %w", wanted.Name, err)
	}
	return nil
}
