package prune

import (
	"slices"
	"strings"
)

// KeepMarker returns the marker, syncd's or another tool's, that forbids deleting an object, or "".
func KeepMarker(annotations, labels map[string]string) string {
	for _, marker := range [][2]string{
		{"syncd.dev/prune", "false"}, {"helm.sh/resource-policy", "keep"}, {"kustomize.toolkit.fluxcd.io/prune", "disabled"},
		{"kustomize.toolkit.fluxcd.io/reconcile", "disabled"},
	} {
		key, value := marker[0], marker[1]
		if says(annotations[key], value) || says(labels[key], value) {
			return key + ": " + value
		}
	}
	return argoOption(annotations, "Prune=false", "Delete=false")
}

// MayRecreate reports whether an object's annotations, syncd's or another tool's, allow deleting it for a change that
// cannot be made in place.
func MayRecreate(annotations map[string]string) bool {
	return says(annotations["syncd.dev/recreate"], "true") || says(annotations["kustomize.toolkit.fluxcd.io/force"], "enabled") ||
		argoOption(annotations, "Force=true") != ""
}

func says(value, word string) bool { return strings.EqualFold(strings.TrimSpace(value), word) }

// argoOption returns the first of some Argo CD sync options that an object has, or "".
func argoOption(annotations map[string]string, options ...string) string {
	for option := range strings.SplitSeq(annotations["argocd.argoproj.io/sync-options"], ",") {
		option = strings.TrimSpace(option)
		if slices.ContainsFunc(options, func(wanted string) bool { return strings.EqualFold(wanted, option) }) {
			return option
		}
	}
	return ""
}
