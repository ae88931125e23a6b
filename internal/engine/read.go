package engine

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/object"
)

func (e *Engine) resource(kind kube.Kind, key object.Key) dynamic.ResourceInterface {
	return e.access.cluster.Dynamic.Resource(kind.Resource).Namespace(key.Namespace)
}

// cached returns an object from the watch. A miss proves nothing, because the object may only lack the label.
func (e *Engine) cached(kind kube.Kind, key object.Key) (cached *live, watched bool, err error) {
	if err := e.mayRead(kind, key); err != nil {
		return nil, false, err
	}
	w := e.watch(e.objectWatchID(kind, key.Namespace))
	if w == nil {
		return nil, false, nil
	}
	return w.informer.Get(key.Namespace, key.Name), true, nil
}

// read returns an object, or nil if the server says that there is none.
func (e *Engine) read(kind kube.Kind, key object.Key) (*live, error) {
	if cached, _, err := e.cached(kind, key); cached != nil || err != nil {
		return cached, err
	}
	return e.fetch(kind, key)
}

func (e *Engine) fetch(kind kube.Kind, key object.Key) (*live, error) {
	content, err := e.resource(kind, key).Get(e.ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return newLive(content, kind), nil
}

func (e *Engine) list(kind kube.Kind, namespace, selector string) ([]metav1.PartialObjectMetadata, error) {
	if !kind.Namespaced && namespace != "" {
		return nil, nil
	}
	list, err := e.access.cluster.Metadata.Resource(kind.Resource).Namespace(namespace).List(e.ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func keyOf(kind kube.Kind, item metav1.Object) object.Key {
	return object.Key{Group: kind.Resource.Group, Kind: kind.Kind, Namespace: item.GetNamespace(), Name: item.GetName()}
}
