package apply

import (
	"slices"

	"github.com/syncd-dev/syncd/pkg/object"
)

// bookkeeping lists what hand tools write for themselves, or as a request rather than a setting.
var bookkeeping = []object.Path{
	lastAppliedPath, ownerPath, labelPath,
	object.Fields("metadata", "annotations", "kubernetes.io/change-cause"),
	object.Fields("metadata", "annotations", "deployment.kubernetes.io/revision"),
	object.Fields("metadata", "annotations", "meta.helm.sh/release-name"),
	object.Fields("metadata", "annotations", "meta.helm.sh/release-namespace"),
	object.Fields("metadata", "labels", "app.kubernetes.io/managed-by"),
	object.Fields("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"),
	object.Fields("spec", "template", "spec", "serviceAccount"),
	object.Fields("spec", "jobTemplate", "spec", "template", "spec", "serviceAccount"),
}

// addedPaths returns the undeclared fields that hand tools own. Three-way merge cannot see those.
func (p *Plan) addedPaths() []object.Path {
	if !p.hasHandWriter() {
		return nil
	}
	byHand := leavesOf(p.writers(), p.isHandTool)
	spared := slices.Concat(bookkeeping, p.ignored, leavesOf(p.writers(), func(manager string) bool { return !p.isHandTool(manager) }))
	var added []object.Path
	for _, leaf := range byHand {
		if leaf.Get(p.desired) != nil || overlapsAny(leaf, added) {
			continue
		}
		if path := p.addedAround(leaf, byHand, spared); path != nil {
			added = append(added, path)
		}
	}
	return added
}

func (p *Plan) isHandTool(manager string) bool { return matchesAny(p.policy.HandTools, manager) }

// hasHandWriter spares most objects the reading of their managedFields.
func (p *Plan) hasHandWriter() bool {
	entries, _ := managedFieldsPath.Get(p.live).([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		manager, _ := object.Fields("manager").Get(entry).(string)
		return p.isHandTool(manager)
	})
}

// addedAround returns the largest thing around a leaf that was added as a whole, such as a container, or nil.
func (p *Plan) addedAround(leaf object.Path, byHand, spared []object.Path) object.Path {
	for i, step := range leaf {
		path := leaf[:i+1]
		switch {
		case path.Get(p.desired) != nil:
		case step.Kind == object.KeyStep && !ownsItem(byHand, path):
			return nil // a controller's item, edited by hand: Git has nothing to say about it
		case overlapsAny(path, spared):
		case len(path) == len(leaf), p.manifest.Schema.at(path).isStruct():
			return path
		}
	}
	return nil
}
