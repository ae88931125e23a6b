package apply

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/syncd-dev/syncd/pkg/object"
)

// withLastApplied records a manifest on content: whole as kubectl does, or as a skeleton for a Secret and where the
// whole would pass the cap on annotations. If not even that fits there is no record, and managedFields stand in.
func (m Manifest) withLastApplied(content, recorded map[string]any, whole string) map[string]any {
	content = lastAppliedPath.With(content, nil)
	room := validation.TotalAnnotationSizeLimitB - len(object.LastAppliedAnnotation)
	annotations, _ := annotationsPath.Get(content).(map[string]any)
	for key, value := range annotations {
		text, _ := value.(string)
		room -= len(key) + len(text)
	}
	if !m.Key.IsSecret() && len(whole) <= room {
		return lastAppliedPath.With(content, whole)
	}
	if outline := encodeLine(m.skeleton(recorded)); len(outline) <= room {
		return lastAppliedPath.With(content, outline)
	}
	return content
}

func encodeLine(content map[string]any) string {
	data, _ := json.Marshal(content) // it was decoded from JSON
	return string(data) + "\n"
}

// skeleton keeps what finding removals takes: keys, the values of list keys, and the members of sets.
func (m Manifest) skeleton(recorded map[string]any) map[string]any {
	outline, _ := blank(recorded, m.Schema).(map[string]any)
	for _, path := range []object.Path{
		object.Fields("apiVersion"), object.Fields("kind"), object.Fields("metadata", "name"), object.Fields("metadata", "namespace"),
	} {
		outline = path.With(outline, path.Get(recorded))
	}
	return outline
}

func blank(value any, schema *Schema) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = blank(field, schema.field(name))
		}
		return fields
	case []any:
		return blankList(value, schema.known())
	case string:
		return ""
	case bool:
		return false
	case nil:
		return nil
	}
	return int64(0)
}

func blankList(list []any, schema *Schema) []any {
	if schema.set {
		return list
	}
	items := []any{}
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok && len(schema.keys) > 0 {
			outline, _ := blank(fields, schema.items).(map[string]any)
			for _, key := range schema.keys {
				outline = object.Fields(key).With(outline, fields[key])
			}
			items = append(items, outline)
		}
	}
	return items
}
