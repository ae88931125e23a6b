package object

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
)

// Decode reads a JSON object, keeping whole numbers as exact int64s.
func Decode(data []byte) (map[string]any, error) {
	var content map[string]any
	err := json.Unmarshal(data, &content)
	return content, err
}

// Get returns the value at the path, or nil. It takes the first item that a step by key matches.
func (p Path) Get(root any) any {
	for _, step := range p {
		root = step.get(root)
	}
	return root
}

func (s Step) get(parent any) any {
	if s.Kind == FieldStep {
		fields, _ := parent.(map[string]any)
		return fields[s.Field]
	}
	items, _ := parent.([]any)
	if i := s.position(items); i >= 0 {
		return items[i]
	}
	return nil
}

func (s Step) position(items []any) int {
	switch {
	case s.Kind == KeyStep:
		return slices.IndexFunc(items, s.matches)
	case s.Kind == IndexStep && s.Index < len(items):
		return s.Index
	}
	return -1
}

func (s Step) matches(item any) bool {
	fields, _ := item.(map[string]any)
	for _, key := range s.Keys {
		if value := fields[key.Field]; value == nil || fmt.Sprint(value) != key.Value {
			return false
		}
	}
	return true
}

// With returns root with the value at the path replaced, or removed for nil. Root is not changed: only the maps and
// lists on the way are copied. Missing maps are made, and a missing list item is appended if the path ends at it;
// a path through a missing item changes nothing.
func (p Path) With(root map[string]any, value any) map[string]any {
	changed, _ := p.with(root, value).(map[string]any)
	return changed
}

func (p Path) with(parent, value any) any {
	if len(p) == 0 {
		return value
	}
	old := p[0].get(parent)
	if old == nil && (value == nil || slices.ContainsFunc(p[:len(p)-1], func(step Step) bool { return step.Kind != FieldStep })) {
		return parent
	}
	child := p[1:].with(old, value)
	if p[0].Kind == FieldStep {
		return withField(parent, p[0].Field, child)
	}
	items, _ := parent.([]any)
	items = slices.Clone(items)
	switch i := p[0].position(items); {
	case i < 0:
		return append(items, child)
	case child == nil:
		return slices.Delete(items, i, i+1)
	default:
		items[i] = child
		return items
	}
}

func withField(parent any, name string, value any) map[string]any {
	old, _ := parent.(map[string]any)
	fields := make(map[string]any, len(old)+1)
	maps.Copy(fields, old)
	if value == nil {
		delete(fields, name)
	} else {
		fields[name] = value
	}
	return fields
}

// Expand returns the paths in root that p matches, with every [*] replaced by a key or an index. An item that p
// chooses by key keeps that step.
func (p Path) Expand(root any) []Path {
	return p.expand(nil, root)
}

func (p Path) expand(at Path, value any) []Path {
	if value == nil {
		return nil
	}
	if len(p) == 0 {
		return []Path{at}
	}
	var paths []Path
	for _, step := range p[0].choices(value) {
		paths = append(paths, p[1:].expand(at.Child(step), step.get(value))...)
	}
	return paths
}

func (s Step) choices(parent any) []Step {
	if s.Kind != AnyStep {
		return []Step{s}
	}
	if fields, ok := parent.(map[string]any); ok {
		return Fields(slices.Sorted(maps.Keys(fields))...)
	}
	items, _ := parent.([]any)
	steps := make([]Step, len(items))
	for i := range items {
		steps[i] = Step{Kind: IndexStep, Index: i}
	}
	return steps
}
