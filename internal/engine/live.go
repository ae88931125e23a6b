package engine

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/syncd-dev/syncd/internal/health"
	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/drift"
	"github.com/syncd-dev/syncd/pkg/object"
)

// live is a cached object.
type live struct {
	drift.Object
	health health.Health
	refers []object.Key
}

func newLive(content *unstructured.Unstructured, kind kube.Kind) *live {
	return &live{Object: drift.NewObject(content, kind.Status), health: health.Of(content)}
}

func (l *live) unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: l.Content()}
}

func (l *live) deleting() bool { return !l.DeletingSince.IsZero() }
