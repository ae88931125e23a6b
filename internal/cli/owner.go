package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/object"
)

// ownedObject is an object and its Sync, which is "namespace/name".
type ownedObject struct {
	key  object.Key
	sync string
}

// oneObject resolves an object for the commands whose -n is the object's namespace.
func (s *session) oneObject(args []string) (objectArg, error) {
	arg, err := s.resolveObjectArg(args, *s.flags.Namespace)
	switch {
	case err != nil:
	case arg.name == "":
		err = fmt.Errorf("name one object, as in %s/NAME", arg.kind)
	case arg.namespace == "" && !arg.isClusterWide():
		arg.namespace, _, err = s.flags.ToRawKubeConfigLoader().Namespace()
	}
	return arg, err
}

// findOwner finds an object's Sync by the object's own mark, else by its report or by the name that the user gave.
func (s *session) findOwner(ctx context.Context, args []string, syncName string) (ownedObject, error) {
	arg, err := s.oneObject(args)
	if err != nil {
		return ownedObject{}, err
	}
	return s.ownerOf(ctx, arg, syncName)
}

func (s *session) ownerOf(ctx context.Context, arg objectArg, syncName string) (ownedObject, error) {
	live, why, err := s.markOf(ctx, arg)
	if err != nil {
		return live, err
	}
	if live.sync != "" {
		if !namesSync(syncName, live.sync) {
			return live, fmt.Errorf("%s belongs to Sync %s, not to %s; leave out --sync", live.key, live.sync, syncName)
		}
		return live, nil
	}
	reported, err := s.reportedObjects(ctx, arg.namespace, syncName)
	if err != nil {
		return live, err
	}
	here, elsewhere := arg.choose(reported, syncName)
	switch {
	case len(here) > 0:
		return onlyOne(here)
	case len(elsewhere) > 0 && (syncName == "" || arg.mapping == nil):
		return live, fmt.Errorf("no Sync is known for %s/%s in namespace %s, but a report names %s: pass -n %s",
			arg.kind, arg.name, arg.namespace, elsewhere[0].key, elsewhere[0].key.Namespace)
	case arg.mapping == nil:
		return live, arg.unknownKind()
	case syncName == "":
		return live, fmt.Errorf("no Sync is known for %s: %s, and no report names it; check the name and -n, which here is the object's namespace, or pass --sync", live.key, why)
	}
	s.notes.line("syncd: taking --sync on trust for %s: %s", live.key, why)
	if live.sync = syncName; !strings.Contains(syncName, "/") {
		live.sync, err = s.syncIDByName(ctx, syncName, arg.namespace)
	}
	return live, err
}

// markOf reads the live object's owner. If it names none, why says why not.
func (s *session) markOf(ctx context.Context, arg objectArg) (owned ownedObject, why string, err error) {
	if arg.mapping == nil {
		return owned, "", nil
	}
	kind := arg.mapping.GroupVersionKind
	owned.key = object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: arg.namespace, Name: arg.name}
	live, err := s.client.Resource(arg.mapping.Resource).Namespace(arg.namespace).Get(ctx, arg.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return owned, "it does not exist", nil
	case apierrors.IsForbidden(err):
		return owned, "you may not read it", nil
	case err != nil:
		return owned, "", s.explain(err)
	}
	owned.sync = object.Owner(live.GetAnnotations()[object.OwnerAnnotation], owned.key)
	return owned, "it bears no Sync's mark", nil
}

// findHolder finds the Sync that holds an object, which need not be its owner any more.
func (s *session) findHolder(ctx context.Context, args []string, syncName string) (ownedObject, error) {
	arg, err := s.oneObject(args)
	if err != nil {
		return ownedObject{}, err
	}
	held, err := s.heldObjects(ctx, arg.namespace, syncName)
	if err != nil {
		return ownedObject{}, err
	}
	here, elsewhere := arg.choose(held, syncName)
	switch {
	case len(here) > 0:
		return onlyOne(here)
	case len(elsewhere) > 0 && *s.flags.Namespace == "":
		return ownedObject{}, fmt.Errorf("%s/%s is not held in namespace %s, but %s is: pass -n %s",
			arg.kind, arg.name, arg.namespace, elsewhere[0].key, elsewhere[0].key.Namespace)
	}
	return s.ownerOf(ctx, arg, syncName)
}

// choose returns the objects of the named kind and name: those in the named namespace or in none, and the others.
func (a objectArg) choose(objects []ownedObject, syncName string) (here, elsewhere []ownedObject) {
	for _, o := range objects {
		switch {
		case o.key.Name != a.name || !a.isKind(o.key.GroupKind()) || !namesSync(syncName, o.sync):
		case o.key.Namespace == a.namespace || o.key.Namespace == "":
			here = append(here, o)
		default:
			elsewhere = append(elsewhere, o)
		}
	}
	return here, elsewhere
}

func namesSync(name, id string) bool {
	return name == "" || name == id || strings.HasSuffix(id, "/"+name)
}

func onlyOne(objects []ownedObject) (ownedObject, error) {
	var choices []string
	for _, o := range objects {
		choices = append(choices, fmt.Sprintf("%s of Sync %s", o.key.GroupKind(), o.sync))
	}
	if len(slices.Compact(objects)) > 1 {
		return ownedObject{}, fmt.Errorf("that could be any of: %s; pass --sync NAMESPACE/NAME, or add the kind's group", someOf(choices))
	}
	return objects[0], nil
}

func (s *session) syncIDByName(ctx context.Context, name, objectNamespace string) (string, error) {
	syncs, err := listWhereAllowed(ctx, s, kube.Syncs, objectNamespace, "")
	var known, ids []string
	for _, sync := range syncs {
		if known = append(known, kube.SyncID(sync)); sync.Name == name {
			ids = append(ids, kube.SyncID(sync))
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) > 1:
		return "", fmt.Errorf("--sync %s could be any of: %s; pass NAMESPACE/NAME", name, someOf(ids))
	case len(ids) == 1:
		return ids[0], nil
	case len(known) == 0: // perhaps only the right to list them is missing
		return defaultNamespace + "/" + name, nil
	}
	return "", unknownSync(metav1.NamespaceAll, name, syncs)
}

func (s *session) reportedObjects(ctx context.Context, objectNamespace, syncName string) ([]ownedObject, error) {
	reports, err := listWhereAllowed(ctx, s, kube.Reports, objectNamespace, syncName)
	objects := make([]ownedObject, len(reports))
	for i, report := range reports {
		objects[i] = ownedObject{object.Key(report.Object), report.Namespace + "/" + report.Sync}
	}
	return objects, err
}

func (s *session) heldObjects(ctx context.Context, objectNamespace, syncName string) ([]ownedObject, error) {
	syncs, err := listWhereAllowed(ctx, s, kube.Syncs, objectNamespace, syncName)
	var objects []ownedObject
	for _, sync := range syncs {
		holds, _ := sync.Holds(time.Now()) // a broken annotation holds nothing
		for _, hold := range holds {
			objects = append(objects, ownedObject{object.Key(hold.Object), kube.SyncID(sync)})
		}
	}
	return objects, err
}
