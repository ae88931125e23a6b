package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
	"github.com/syncd-dev/syncd/pkg/redact"
	"github.com/syncd-dev/syncd/pkg/render"
)

// target is one rendered object, placed in the cluster. It does not change.
type target struct {
	source *render.Object
	key    object.Key
	kind   *kube.Kind // nil if the cluster does not serve it
	hash   string
	// err says why this object cannot be applied.
	err  error
	hook *hook
	wave int

	skip, createOnly, recreate, keep bool
	// expires marks a Job that the cluster deletes once it has finished.
	expires bool
	// scales is the workload of an autoscaler.
	scales *object.Key
}

var ttlPath = object.Fields("spec", "ttlSecondsAfterFinished")

func newTarget(source *render.Object, key object.Key, kind *kube.Kind, hash string) *target {
	t := &target{source: source, key: key, kind: kind, hash: hash, err: source.Err}
	t.readMarkers(source.Annotations)
	switch {
	case t.isJob():
		t.expires = ttlPath.Get(t.content()) != nil
	case key.Group == autoscalers.Resource.Group && key.Kind == autoscalers.Kind:
		scales := scaleTarget(t.content(), key.Namespace)
		t.scales = &scales
	}
	if key.Name == "" && t.hook == nil && !t.skip {
		t.err = errors.New("it has no metadata.name; give it one, because generateName is for hooks only")
	}
	return t
}

// readMarkers honours syncd's annotations, and those that Argo CD, Flux and Helm have for the same purposes.
func (t *target) readMarkers(annotations map[string]string) {
	if len(annotations) == 0 {
		return
	}
	is := func(key, value string) bool { return strings.EqualFold(strings.TrimSpace(annotations[key]), value) }
	t.skip = is("argocd.argoproj.io/hook", "Skip") || is("kustomize.toolkit.fluxcd.io/ssa", "Ignore") || is(fluxReconcile, "disabled")
	t.createOnly = is("syncd.dev/create-only", "true") || is("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")
	t.recreate = is("syncd.dev/recreate", "true") || is("kustomize.toolkit.fluxcd.io/force", "enabled") ||
		prune.ArgoOption(annotations, "Force=true") != ""
	t.keep = prune.KeepMarker(annotations, nil) != ""
	wave, err := wholeNumber(annotations, "syncd.dev/wave", "argocd.argoproj.io/sync-wave")
	t.wave, t.hook, t.err = wave, readHook(annotations, wave), cmp.Or(t.err, err)
}

const fluxReconcile = "kustomize.toolkit.fluxcd.io/reconcile"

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

func (t *target) isJob() bool { return t.key.Group == "batch" && t.key.Kind == "Job" }

func isSecret(key object.Key) bool { return key.Group == "" && key.Kind == "Secret" }

func isNamespace(key object.Key) bool { return key.Group == "" && key.Kind == "Namespace" }

func isSync(key object.Key) bool {
	return key.Group == v1alpha1.GroupVersion.Group && key.Kind == "Sync"
}

func isCRD(key object.Key) bool {
	return key.Group == "apiextensions.k8s.io" && key.Kind == "CustomResourceDefinition"
}

func (t *target) content() map[string]any {
	content, _ := object.Decode(t.source.JSON) // the renderer encoded it
	return content
}

// withoutTTL returns a Job that stays until its run has been recorded. With a TTL of 0 it could otherwise finish and
// vanish while the agent is down, and be run again.
func (t *target) withoutTTL() *target {
	if !t.expires {
		return t
	}
	lasting, source := *t, *t.source
	source.JSON, _ = json.Marshal(ttlPath.With(t.content(), nil)) // it was decoded from JSON
	lasting.source, lasting.expires = &source, false
	return &lasting
}

func (t *target) origin() string {
	if t.source.Line == 0 {
		return t.source.File
	}
	return t.source.File + ":" + strconv.Itoa(t.source.Line)
}

func (t *target) String() string {
	if t.key.Name == "" {
		return fmt.Sprintf("%s: %s%s", t.origin(), t.key, t.source.GenerateName)
	}
	return fmt.Sprintf("%s: %s", t.origin(), t.key)
}

// masked takes a Secret's own values out of an error about it, however short they are.
func (t *target) masked(err error, live map[string]any) error {
	if err == nil || !isSecret(t.key) {
		return err
	}
	return redact.New(append(redact.SecretValues(t.content()), redact.SecretValues(live)...)...).Error(err)
}

func (t *target) resourceName() string { return resourceName(*t.kind) }

func resourceName(kind kube.Kind) string { return kind.Resource.Version + "/" + kind.Resource.Resource }
