package prune

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Action is what to do with an object that is due for deletion.
type Action int

// The actions, from the safest.
const (
	Forget Action = iota // it is gone, or no longer this Sync's
	Keep                 // it stays, and loses its marks
	Ask                  // it waits for approval
	Delete
)

// Verdict is an action, with the reason for keeping or asking.
type Verdict struct {
	Action Action
	Reason string
}

// Judge decides on an object that a Sync would prune or re-create. Live is nil if the object is gone.
func Judge(sync string, entry Entry, live metav1.Object) Verdict {
	if live == nil || object.Owner(live.GetAnnotations()[object.OwnerAnnotation], entry.Key) != sync {
		return Verdict{Action: Forget}
	}
	if marker := KeepMarker(live.GetAnnotations(), live.GetLabels()); marker != "" {
		return Verdict{Keep, "it is marked " + marker}
	}
	if entry.Keep {
		return Verdict{Keep, "its manifest was marked to be kept"}
	}
	reasons := doubts(entry, live)
	if len(reasons) == 0 || entry.Deletion.Approved == live.GetUID() {
		return Verdict{Action: Delete}
	}
	return Verdict{Ask, strings.Join(reasons, "; ")}
}

// doubts lists the reasons for which a deletion needs approval.
func doubts(entry Entry, live metav1.Object) []string {
	var reasons []string
	for _, guard := range []struct {
		trips  bool
		reason string
	}{
		{HoldsData(entry.Key), stakes[entry.Key.GroupKind().String()]},
		{entry.UID != "" && entry.UID != live.GetUID(), "someone else made it again, so it is not the object that syncd applied"},
		{entry.Recovered, "only its owner annotation ties it to this Sync"},
		{argoOption(live.GetAnnotations(), "Prune=confirm", "Delete=confirm") != "", "its sync options ask for confirmation"},
		{entry.Deletion.Mass != "", entry.Deletion.Mass},
	} {
		if guard.trips {
			reasons = append(reasons, guard.reason)
		}
	}
	return reasons
}

var stakes = map[string]string{
	"Namespace": "everything in it goes with it",
	"CustomResourceDefinition.apiextensions.k8s.io": "every object of its kind goes with it",
	"PersistentVolumeClaim":                         "the data on its volume may go with it",
	"PersistentVolume":                              "the data on it may go with it",
}

// HoldsData reports whether deleting an object destroys more than the object.
func HoldsData(key object.Key) bool { return stakes[key.GroupKind().String()] != "" }

// Limits bound a removal. One that passes both needs approval.
type Limits struct{ Objects, Percent int }

// Mass says why removing some of an inventory's objects needs approval, or returns "".
func (l Limits) Mass(removed, of int) string {
	if removed > l.Objects && removed*100 > of*l.Percent {
		return fmt.Sprintf("%d of %d objects would go at once", removed, of)
	}
	return ""
}
