package prune_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

func TestJudge(t *testing.T) {
	type change func(*prune.Entry, *metav1.ObjectMeta)
	annotated := func(key, value string) change {
		return func(_ *prune.Entry, live *metav1.ObjectMeta) { live.Annotations[key] = value }
	}
	for name, test := range map[string]struct {
		kind   string
		change change
		want   prune.Action
	}{
		"an ordinary object":     {"ConfigMap", annotated("a", "b"), prune.Delete},
		"an entry without a UID": {"ConfigMap", func(entry *prune.Entry, _ *metav1.ObjectMeta) { entry.UID = "" }, prune.Delete},
		"another Sync's":         {"ConfigMap", annotated(object.OwnerAnnotation, "ns/other:/ConfigMap:ns/a"), prune.Forget},
		"a copy":                 {"ConfigMap", annotated(object.OwnerAnnotation, "ns/app:/ConfigMap:ns/b"), prune.Forget},
		"another UID":            {"ConfigMap", func(_ *prune.Entry, live *metav1.ObjectMeta) { live.UID = "new" }, prune.Ask},
		"a recovered entry":      {"ConfigMap", func(entry *prune.Entry, _ *metav1.ObjectMeta) { entry.Recovered = true }, prune.Ask},
		"part of a mass removal": {"ConfigMap", func(entry *prune.Entry, _ *metav1.ObjectMeta) { entry.Deletion.Mass = "many" }, prune.Ask},
		"a volume":               {"PersistentVolume", annotated("a", "b"), prune.Ask},
		"an approved volume":     {"PersistentVolume", func(entry *prune.Entry, _ *metav1.ObjectMeta) { entry.Deletion.Approved = "uid" }, prune.Delete},
		"approved, made again": {"PersistentVolume", func(entry *prune.Entry, live *metav1.ObjectMeta) {
			entry.Deletion.Approved, live.UID = "uid", "new"
		}, prune.Ask},
		"kept, though approved":      {"PersistentVolume", func(entry *prune.Entry, _ *metav1.ObjectMeta) { entry.Deletion.Approved, entry.Keep = "uid", true }, prune.Keep},
		"a marker as people type it": {"ConfigMap", annotated("helm.sh/resource-policy", " Keep"), prune.Keep},
		"one of several options":     {"ConfigMap", annotated("argocd.argoproj.io/sync-options", "Validate=false, Delete=false"), prune.Keep},
	} {
		key := object.Key{Kind: test.kind, Namespace: "ns", Name: "a"}
		entry := prune.Entry{Key: key, UID: "uid"}
		live := &metav1.ObjectMeta{UID: "uid", Annotations: map[string]string{object.OwnerAnnotation: object.OwnerMark("ns/app", key)}}
		test.change(&entry, live)
		if got := prune.Judge("ns/app", entry, live); got.Action != test.want {
			t.Errorf("%s: got %+v, want %v", name, got, test.want)
		}
	}
}

func TestAMassRemovalPassesBothLimits(t *testing.T) {
	limits := prune.Limits{Objects: 10, Percent: 50}
	for removal, want := range map[[2]int]bool{{10, 10}: false, {11, 22}: false, {11, 21}: true, {500, 2000}: false} {
		if got := limits.Mass(removal[0], removal[1]) != ""; got != want {
			t.Errorf("%d of %d: got %v", removal[0], removal[1], got)
		}
	}
}
