package prune

import (
	"context"
	"encoding/json"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Remove deletes exactly the state of the object that was judged; any change since is a conflict.
func Remove(ctx context.Context, resource dynamic.ResourceInterface, live metav1.Object) error {
	return ignoreGone(resource.Delete(ctx, live.GetName(), metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: ptr.To(live.GetUID()), ResourceVersion: ptr.To(live.GetResourceVersion())},
		PropagationPolicy: ptr.To(metav1.DeletePropagationBackground), // a Job's default would orphan its pods
	}))
}

// HandOver gives an object the marks of another Sync. For "" it takes the marks off.
func HandOver(ctx context.Context, resource dynamic.ResourceInterface, key object.Key, live metav1.Object, sync string) error {
	var label, owner *string
	if sync != "" {
		label, owner = ptr.To(strconv.Itoa(object.Bucket(sync))), ptr.To(object.OwnerMark(sync, key))
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": live.GetResourceVersion(),
		"labels":          map[string]*string{object.ManagedLabel: label},
		"annotations":     map[string]*string{object.OwnerAnnotation: owner},
	}})
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.FieldManager})
	return ignoreGone(err)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
