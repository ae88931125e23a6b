package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/syncd-dev/syncd/pkg/prune"
)

const fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"

// readMarkers honours syncd's annotations, and those that Argo CD, Flux and Helm have for the same purposes.
func (t *target) readMarkers(annotations map[string]string) {
	if len(annotations) == 0 {
		return
	}
	is := func(key, value string) bool { return strings.EqualFold(strings.TrimSpace(annotations[key]), value) }
	t.skip = is("argocd.argoproj.io/hook", "Skip") || is("kustomize.toolkit.fluxcd.io/ssa", "Ignore") || is(fluxReconcile, "disabled")
	t.createOnly = is("syncd.dev/create-only", "true") || is("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")
	t.recreate = prune.MayRecreate(annotations)
	t.keep = prune.KeepMarker(annotations, nil) != ""
	wave, err := wholeNumber(annotations, "syncd.dev/wave", "argocd.argoproj.io/sync-wave")
	t.wave, t.hook, t.err = wave, readHook(annotations, wave), cmp.Or(t.err, err)
}

// exempted reports whether a live object bears Flux's mark to leave it alone.
func exempted(content map[string]any) bool {
	return text(content, "metadata", "annotations", fluxReconcile) == "disabled" || text(content, "metadata", "labels", fluxReconcile) == "disabled"
}

// wholeNumber reads the first of some annotations that is set.
func wholeNumber(annotations map[string]string, keys ...string) (int, error) {
	for _, key := range keys {
		if value := strings.TrimSpace(annotations[key]); value != "" {
			number, err := strconv.Atoi(value)
			if err != nil {
				return 0, fmt.Errorf(`the annotation %s is %q; it must be a whole number, such as "1"`, key, value)
			}
			return number, nil
		}
	}
	return 0, nil
}
