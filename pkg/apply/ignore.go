package apply

import (
	"path"
	"slices"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Ignore leaves fields at their live values: those under Paths, those that Managers own, or with both, those
// managers' fields under those paths. Managers are glob patterns.
type Ignore struct {
	Paths    []object.Path
	Managers []string
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}

// ignoredPaths resolves the rules against the live object and against merged, so that it finds absent fields too.
func (p *Plan) ignoredPaths(merged map[string]any) []object.Path {
	ignored := p.filledIn()
	for _, rule := range p.policy.Ignore {
		var paths []object.Path
		for _, pattern := range rule.Paths {
			for _, root := range []map[string]any{p.live, merged} {
				for _, match := range pattern.Expand(root) {
					paths = append(paths, p.manifest.Schema.byKeys(match, root))
				}
			}
		}
		if len(rule.Managers) > 0 {
			owned := leavesOf(p.writers(), func(manager string) bool { return matchesAny(rule.Managers, manager) })
			if len(rule.Paths) > 0 {
				owned = narrowest(owned, paths)
			}
			paths = owned
		}
		ignored = append(ignored, paths...)
	}
	return ignored
}

// narrowest returns the fields that lie under both sets of paths.
func narrowest(as, bs []object.Path) []object.Path {
	var both []object.Path
	for _, a := range as {
		for _, b := range bs {
			if a.HasPrefix(b) {
				both = append(both, a)
			} else if b.HasPrefix(a) {
				both = append(both, b)
			}
		}
	}
	return both
}

// keepIgnored puts the live values back. A field that is new to the object still gets its first value from Git.
func (p *Plan) keepIgnored(merged, base map[string]any) map[string]any {
	for _, path := range p.ignored {
		value := path.Get(p.live)
		wasDeclared := p.policy.TwoWay || path.Get(base) != nil
		if value != nil || wasDeclared && itemsExist(path[:len(path)-1], p.live) {
			merged = path.With(merged, value)
		}
	}
	return merged
}

func itemsExist(path object.Path, root map[string]any) bool {
	for i, step := range path {
		if step.Kind != object.FieldStep && path[:i+1].Get(root) == nil {
			return false
		}
	}
	return true
}
