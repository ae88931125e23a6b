package apply

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Schema says how the fields of a kind merge. A nil Schema merges maps by key and replaces lists whole.
type Schema struct {
	fields     map[string]*Schema // of a struct
	items      *Schema            // of a list, or the values of a map
	keys       []string           // the fields that identify a list's items
	set        bool               // a list of scalars that merges
	atomicMap  bool               // one field manager owns the whole map
	replace    bool               // a map that is not merged
	retainKeys bool               // an either-or: a change clears the undeclared members
	metadata   *Schema            // of a custom kind, whose own schema may have no fields at all
	fallback   any                // the default value
}

var unknown = &Schema{}

func (s *Schema) known() *Schema {
	if s == nil {
		return unknown
	}
	return s
}

func (s *Schema) isStruct() bool { return len(s.known().fields) > 0 }

func (s *Schema) field(name string) *Schema {
	if name == "metadata" && s.known().metadata != nil {
		return s.metadata
	}
	if s.isStruct() {
		return s.fields[name]
	}
	return s.item()
}

func (s *Schema) item() *Schema { return s.known().items }

func (s *Schema) at(path object.Path) *Schema {
	for _, step := range path {
		if step.Kind == object.FieldStep {
			s = s.field(step.Field)
		} else {
			s = s.item()
		}
	}
	return s
}

// itemStep chooses an item of this list by its keys. It fails if the list has none, or the item lacks one.
func (s *Schema) itemStep(item any) (object.Step, bool) {
	fields, _ := item.(map[string]any)
	step := object.Step{Kind: object.KeyStep}
	for _, key := range s.known().keys {
		if fields[key] == nil {
			return object.Step{}, false
		}
		step.Keys = append(step.Keys, object.ItemKey{Field: key, Value: fmt.Sprint(fields[key])})
	}
	return step, len(step.Keys) > 0
}

// byKeys respells a path in root so that it names the same items in another version of the object.
func (s *Schema) byKeys(path object.Path, root any) object.Path {
	respelled := slices.Clone(path)
	for i, step := range path {
		if step.Kind == object.FieldStep {
			continue
		}
		if keyed, ok := s.at(path[:i]).itemStep(path[:i+1].Get(root)); ok {
			respelled[i] = keyed
		}
	}
	return respelled
}

// openAPISchema is the part of an OpenAPI v3 schema that bears on merging. Descriptions, which are most of a
// document, are never held in memory.
type openAPISchema struct {
	Ref           string                    `json:"$ref"`
	AllOf         []*openAPISchema          `json:"allOf"`
	Properties    map[string]*openAPISchema `json:"properties"`
	Additional    json.RawMessage           `json:"additionalProperties"` // a schema or a boolean
	Items         *openAPISchema            `json:"items"`
	Default       any                       `json:"default"`
	ListType      string                    `json:"x-kubernetes-list-type"`
	ListKeys      []string                  `json:"x-kubernetes-list-map-keys"`
	MapType       string                    `json:"x-kubernetes-map-type"`
	MergeKey      string                    `json:"x-kubernetes-patch-merge-key"`
	PatchStrategy string                    `json:"x-kubernetes-patch-strategy"`
	Kinds         []struct {
		Group, Version, Kind string
	} `json:"x-kubernetes-group-version-kind"`
}

// compiler turns the schemas of one document, which may refer to each other in cycles, into Schemas.
type compiler struct {
	definitions map[string]*openAPISchema
	compiled    map[string]*Schema
}

func (c *compiler) named(name string) *Schema {
	if c.compiled[name] == nil && c.definitions[name] != nil {
		// The map exists before it is filled, so a cycle's copy of this schema sees every field in the end.
		c.compiled[name] = &Schema{fields: map[string]*Schema{}}
		c.fill(c.compiled[name], c.definitions[name])
	}
	return c.compiled[name].known()
}

func (c *compiler) compile(raw *openAPISchema) *Schema {
	if raw == nil {
		return nil
	}
	ref := raw.Ref
	if len(raw.AllOf) == 1 {
		ref = raw.AllOf[0].Ref
	}
	var schema Schema
	if ref != "" {
		schema = *c.named(strings.TrimPrefix(ref, "#/components/schemas/"))
	} else if len(raw.Properties) > 0 {
		schema.fields = make(map[string]*Schema, len(raw.Properties))
	}
	c.fill(&schema, raw)
	return &schema
}

func (c *compiler) fill(schema *Schema, raw *openAPISchema) {
	for name, property := range raw.Properties {
		schema.fields[name] = c.compile(property)
	}
	var values *openAPISchema
	if raw.Items != nil {
		schema.items = c.compile(raw.Items)
	} else if json.Unmarshal(raw.Additional, &values) == nil {
		schema.items = c.compile(values)
	}
	merges := strings.Contains(raw.PatchStrategy, "merge")
	switch {
	case len(raw.ListKeys) > 0:
		schema.keys = raw.ListKeys
	case merges && raw.MergeKey != "":
		schema.keys = []string{raw.MergeKey}
	default:
		schema.set = merges || raw.ListType == "set"
	}
	if strings.Contains(raw.PatchStrategy, "retainKeys") {
		schema.retainKeys = true
		if schema.items != nil {
			schema.items.retainKeys = true
		}
	}
	schema.replace = raw.PatchStrategy == "replace"
	schema.atomicMap = schema.atomicMap || raw.MapType == "atomic"
	if text, ok := raw.Default.(string); ok && text != "" {
		schema.fallback = text
	} else if number, ok := raw.Default.(float64); ok && number != 0 {
		schema.fallback = int64(number)
	}
}
