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
}

// withoutAdded takes out what was added by hand, and notes where. Three-way merge cannot see that.
func (p *Plan) withoutAdded(merged map[string]any) map[string]any {
	for _, path := range append(p.addedPaths(), p.scaledToZero()...) {
		if path.Get(merged) != nil {
			merged, p.added = path.With(merged, nil), append(p.added, path)
		}
	}
	for _, added := range p.addedMembers() {
		if items, _ := added.set.Get(merged).([]any); contains(items, added.value) {
			var rest any
			if left := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return equal(item, added.value) }); len(left) > 0 {
				rest = left
			}
			merged, p.added = added.set.With(merged, rest), append(p.added, added.set)
		}
	}
	return merged
}

var replicasPath = object.Fields("spec", "replicas")

// scaledToZero finds the one edit for which the server records no writer at all.
func (p *Plan) scaledToZero() []object.Path {
	if p.manifest.Key.Group != "apps" || replicasPath.Get(p.live) != int64(0) || replicasPath.Get(p.desired) != nil ||
		overlapsAny(replicasPath, slices.Concat(p.ignored, leavesOf(p.writers(), func(string) bool { return true }))) {
		return nil
	}
	return []object.Path{replicasPath}
}

// addedMembers leaves finalizers out, which are never stripped.
func (p *Plan) addedMembers() (added []member) {
	if !p.hasWriter(p.isHandTool) {
		return nil
	}
	for _, writer := range p.writers() {
		for _, m := range writer.members {
			declared, _ := m.set.Get(p.desired).([]any)
			if p.isHandTool(writer.Manager) && m.set[0].Field != "metadata" && !contains(declared, m.value) && !overlapsAny(m.set, p.ignored) {
				added = append(added, m)
			}
		}
	}
	return added
}

// addedPaths returns the undeclared fields that hand tools own.
func (p *Plan) addedPaths() []object.Path {
	if !p.hasWriter(p.isHandTool) {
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

// hasWriter spares most objects the reading of their managedFields.
func (p *Plan) hasWriter(chosen func(manager string) bool) bool {
	entries, _ := managedFieldsPath.Get(p.live).([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		manager, _ := object.Fields("manager").Get(entry).(string)
		return chosen(manager)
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
