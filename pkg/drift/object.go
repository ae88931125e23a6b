package drift

import (
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/pkg/object"
)

var digestSeed = maphash.MakeSeed()

// Object is a live object as it is cached. It is held as JSON, which takes a fifth of the memory of nested maps.
type Object struct {
	Key             object.Key
	UID             types.UID
	ResourceVersion string
	// Owner is the Sync that the object's own mark names, or "".
	Owner string
	// DeletingSince is zero unless the object is being deleted.
	DeletingSince time.Time
	// Digest is the same, within this process, for states that differ only in status and the server's bookkeeping.
	Digest uint64

	content, managedFields []byte
}

// NewObject compacts an object. Its status is left out if the kind writes that through a subresource.
func NewObject(live *unstructured.Unstructured, statusSubresource bool) Object {
	kind := live.GroupVersionKind()
	o := Object{
		Key: object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: live.GetNamespace(), Name: live.GetName()},
		UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
	}
	mark, _ := object.Fields("metadata", "annotations", object.OwnerAnnotation).Get(live.Object).(string)
	o.Owner = object.Owner(mark, o.Key)
	if since := live.GetDeletionTimestamp(); since != nil {
		o.DeletingSince = since.Time
	}

	content := maps.Clone(live.Object)
	if statusSubresource {
		delete(content, "status")
	}
	metadata, _ := content["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	entries, _ := metadata["managedFields"].([]any)
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry any) bool { return object.Fields("subresource").Get(entry) == "status" })
	for _, name := range []string{"resourceVersion", "generation", "managedFields"} {
		delete(metadata, name)
	}
	content["metadata"] = metadata
	// Both were decoded from JSON, so they encode.
	o.content, _ = json.Marshal(content)
	o.managedFields, _ = json.Marshal(entries)
	o.Digest = maphash.Bytes(digestSeed, o.content)
	return o
}

// Content decodes the object afresh.
func (o *Object) Content() map[string]any {
	content, _ := object.Decode(o.content) // NewObject encoded it
	var entries []any
	_ = json.Unmarshal(o.managedFields, &entries)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata["resourceVersion"], metadata["managedFields"] = o.ResourceVersion, entries
	}
	return content
}
