package apply

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Writer is a field manager of a live object.
type Writer struct {
	Manager string
	// Time is when it last changed a field, to the second. It is zero where the server recorded none.
	Time time.Time

	leaves  []object.Path
	members []member
}

// member is one value of a set.
type member struct {
	set   object.Path
	value any
}

// wrote is false for a field that was removed from a map, which leaves no trace, even if that left the map empty.
func (w Writer) wrote(change Change, live map[string]any) bool {
	gitItems, _ := change.Git.([]any)
	ownsLeaf := func(leaf object.Path) bool {
		_, isMap := leaf.Get(live).(map[string]any)
		return overlap(leaf, change.Path) && (!isMap || len(leaf) >= len(change.Path))
	}
	ownsMember := func(m member) bool { return m.set.HasPrefix(change.Path) && !contains(gitItems, m.value) }
	return !change.Reordered && (slices.ContainsFunc(w.leaves, ownsLeaf) || slices.ContainsFunc(w.members, ownsMember))
}

func contains(items []any, value any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return equal(item, value) })
}

var managedFieldsPath = object.Fields("metadata", "managedFields")

// readWriters reads the managedFields of a live object, leaving out those of its status.
func readWriters(live map[string]any, schema *Schema) []Writer {
	entries, _ := managedFieldsPath.Get(live).([]any)
	var writers []Writer
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if fields["subresource"] == "status" {
			continue
		}
		var writer Writer
		writer.Manager, _ = fields["manager"].(string)
		if text, ok := fields["time"].(string); ok {
			writer.Time, _ = time.Parse(time.RFC3339, text) // left zero if malformed
		}
		owned, _ := fields["fieldsV1"].(map[string]any)
		writer.collect(nil, schema, owned, live)
		writers = append(writers, writer)
	}
	return writers
}

// collect walks a FieldsV1 tree beside the live value.
func (w *Writer) collect(path object.Path, schema *Schema, owned map[string]any, live any) {
	if len(owned) == 0 && len(path) > 0 {
		w.collectLeaf(path, schema.known(), live)
	}
	for _, element := range slices.Sorted(maps.Keys(owned)) {
		if text, ok := strings.CutPrefix(element, "v:"); ok {
			wrapped, _ := object.Decode([]byte(`{"":` + text + "}")) // what is malformed matches no member
			w.members = append(w.members, member{path, wrapped[""]})
		}
		step, ok := parseElement(element, schema)
		if value := (object.Path{step}).Get(live); ok && value != nil {
			inner, _ := owned[element].(map[string]any)
			w.collect(path.Child(step), schema.at(object.Path{step}), inner, value)
		}
	}
}

// collectLeaf tells owning a value from merely having made the map or list that holds others' values.
func (w *Writer) collectLeaf(path object.Path, schema *Schema, live any) {
	fields, _ := live.(map[string]any)
	items, _ := live.([]any)
	switch {
	case len(fields) > 0 && schema.atomicMap:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			inner := *schema.field(name).known()
			inner.atomicMap = true
			w.collectLeaf(path.Child(object.Step{Field: name}), &inner, fields[name])
		}
	case len(fields) > 0, len(items) > 0 && (schema.set || len(schema.keys) > 0):
	default:
		w.leaves = append(w.leaves, path)
	}
}

func parseElement(element string, schema *Schema) (object.Step, bool) {
	if name, ok := strings.CutPrefix(element, "f:"); ok {
		return object.Step{Field: name}, true
	}
	if keys, ok := strings.CutPrefix(element, "k:"); ok {
		if item, err := object.Decode([]byte(keys)); err == nil {
			return schema.itemStep(item)
		}
	}
	return object.Step{}, false
}

// leavesOf returns the fields that the chosen managers own.
func leavesOf(writers []Writer, chosen func(manager string) bool) []object.Path {
	var leaves []object.Path
	for _, writer := range writers {
		if chosen(writer.Manager) {
			leaves = append(leaves, writer.leaves...)
		}
	}
	return leaves
}

// project returns the part of live that the leaves cover. A list item is in it only if its keys are among them.
func project(live map[string]any, leaves []object.Path) map[string]any {
	part := map[string]any{}
	for _, leaf := range leaves {
		for i, step := range leaf {
			if item := leaf[:i+1]; step.Kind == object.KeyStep && item.Get(part) == nil && ownsItem(leaves, item) {
				keys := map[string]any{}
				for _, key := range step.Keys {
					keys[key.Field] = item.Child(object.Step{Field: key.Field}).Get(live)
				}
				part = item.With(part, keys)
			}
		}
		part = leaf.With(part, leaf.Get(live))
	}
	return part
}

func ownsItem(leaves []object.Path, item object.Path) bool {
	return overlapsAny(item.Child(object.Step{Field: item[len(item)-1].Keys[0].Field}), leaves)
}
