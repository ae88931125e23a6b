//go:build linux

package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Syncs are those of the agent's namespace, as the administrator sees them.
type Syncs struct {
	kube.Resource[v1alpha1.Sync]
	Reports kube.Resource[v1alpha1.DriftReport]
}

// NewSyncs also creates the agent's namespace.
func NewSyncs(cluster *testenv.Cluster) (Syncs, error) {
	client, err := dynamic.NewForConfig(cluster.Config)
	if err != nil {
		return Syncs{}, err
	}
	_, err = cluster.Kubectl("", "create", "namespace", Namespace)
	return Syncs{kube.Syncs(client, Namespace), kube.Reports(client, Namespace)}, err
}

// AwaitServed waits until the agent has installed the CRDs. It lists both resources, because the API server sets up a
// custom resource's storage on the first request for it, and answers that one with a 429 and a second's wait.
func (s Syncs) AwaitServed(ctx context.Context) error {
	return testenv.Await(ctx, "the CRDs", func() error {
		if _, err := s.List(ctx, metav1.ListOptions{}); err != nil {
			return err
		}
		_, err := s.Reports.List(ctx, metav1.ListOptions{})
		return err
	})
}

// Add creates a Sync of one folder.
func (s Syncs) Add(ctx context.Context, name, url, path string, interval time.Duration) error {
	_, err := s.Create(ctx, &v1alpha1.Sync{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.SyncSpec{Source: v1alpha1.Source{URL: url, Path: path, Interval: &metav1.Duration{Duration: interval}}},
	})
	return err
}

// Annotate sets one annotation.
func (s Syncs) Annotate(ctx context.Context, name, key, value string) error {
	_, err := s.Patch(ctx, name, "rig", fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value))
	return err
}

// Refresh asks for a poll.
func (s Syncs) Refresh(ctx context.Context, name string) error {
	return s.Annotate(ctx, name, v1alpha1.RefreshAnnotation, rand.Text())
}

// Settled says why the Sync has not answered its last refresh and applied the revision.
func Settled(sync *v1alpha1.Sync, revision string) error {
	status := sync.Status
	if status.AppliedRevision == revision && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionSynced) &&
		status.LastRefresh == sync.Annotations[v1alpha1.RefreshAnnotation] {
		return nil
	}
	return fmt.Errorf("the Sync %s has not settled on %.8s: applied %.8q, refresh %q answered %q, condition %+v, errors %q",
		sync.Name, revision, status.AppliedRevision, sync.Annotations[v1alpha1.RefreshAnnotation], status.LastRefresh,
		meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSynced), status.Errors)
}

// AllSettled is Settled for every Sync.
func (s Syncs) AllSettled(ctx context.Context, revision string) error {
	all, err := s.List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(all); i++ {
		err = Settled(all[i], revision)
	}
	return err
}

// Poll calls check at a pace that does not load the cluster, until it returns nil or the limit has passed.
func Poll(ctx context.Context, limit time.Duration, check func() error) error {
	for deadline := time.Now().Add(limit); ; {
		err := check()
		if err == nil || time.Now().After(deadline) || Sleep(ctx, 500*time.Millisecond) != nil {
			return err
		}
	}
}

// Sleep is cut short by ctx.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
