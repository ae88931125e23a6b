// Package object names Kubernetes objects and their fields, and defines the marks that syncd puts on objects.
// It talks to no cluster.
package object

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Key is the identity of an object. The API version is no part of it, and Namespace is empty for cluster-wide kinds.
type Key struct {
	Group     string
	Kind      string
	Namespace string
	Name      string
}

// GroupKind returns the key's kind.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// IsSecret reports whether the object's values must never be shown.
func (k Key) IsSecret() bool { return k.Group == "" && k.Kind == "Secret" }

// String is the form for people, such as "Deployment shop/web".
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// ID is the stored form, such as "apps/Deployment:shop/web".
func (k Key) ID() string { return k.Group + "/" + k.Kind + ":" + k.Namespace + "/" + k.Name }

// ParseID reads the form that ID writes.
func ParseID(id string) (Key, error) {
	kind, name, _ := strings.Cut(id, ":")
	var key Key
	key.Group, key.Kind, _ = strings.Cut(kind, "/")
	key.Namespace, key.Name, _ = strings.Cut(name, "/")
	if key.Kind == "" || key.Name == "" {
		return Key{}, fmt.Errorf("%q is not of the form group/Kind:namespace/name", id)
	}
	return key, nil
}

// Compare orders keys by kind, group, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Group, other.Group),
		cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}
