package apply

import (
	"slices"

	"github.com/syncd-dev/syncd/pkg/object"
)

// deployers are the tools from which syncd takes objects over. What they own, a manifest once declared.
var deployers = []string{"helm", "helm-controller", "kustomize-controller", "argocd-controller"}

const kubectlApply = "kubectl-client-side-apply"

// appliesManifests reports whether a manager writes whole manifests, and so also owns the defaults that came with them.
func appliesManifests(manager string) bool {
	return slices.Contains(deployers, manager) ||
		slices.Contains([]string{object.FieldManager, kubectlApply, "kubectl-create", "kubectl-replace"}, manager)
}

// findBase returns what was declared before: the last-applied manifest, or failing that what its writer owns.
func (p *Plan) findBase() map[string]any {
	if text, ok := lastAppliedPath.Get(p.live).(string); ok {
		if previous, err := object.Decode([]byte(text)); err == nil && previous != nil && !p.isExport(previous) {
			return p.manifest.declared(previous)
		}
	}
	owned := leavesOf(p.writers(), func(manager string) bool {
		if p.adopting {
			return slices.Contains(deployers, manager)
		}
		return manager == object.FieldManager
	})
	return p.manifest.declared(project(p.live, owned))
}

// isExport recognises a last-applied manifest that was saved from a live object. It lists whatever anyone wrote, so
// taking it as a base would remove other writers' fields.
func (p *Plan) isExport(previous map[string]any) bool {
	return slices.ContainsFunc([]string{"uid", "resourceVersion", "creationTimestamp"}, func(name string) bool {
		path := object.Fields("metadata", name)
		return path.Get(previous) != nil && (p.adopting || path.Get(p.recorded) == nil && ownerPath.Get(previous) != nil)
	})
}
