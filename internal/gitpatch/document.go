package gitpatch

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncd-dev/syncd/pkg/object"
)

// document is one YAML or JSON document: its text, what Kubernetes reads in it, and where each part stands.
type document struct {
	text      string
	firstLine int
	content   map[string]any
	root      *yaml.Node
	isJSON    bool
	err       error
}

func parse(text string) document {
	doc := document{text: text, isJSON: json.Valid([]byte(text))}
	var tree yaml.Node
	if doc.err = yaml.Unmarshal([]byte(text), &tree); doc.err != nil || len(tree.Content) == 0 {
		return doc
	}
	doc.root = tree.Content[0]
	var data []byte
	if data, doc.err = kubeyaml.YAMLToJSON([]byte(text)); doc.err == nil {
		doc.content, doc.err = object.Decode(data)
	}
	return doc
}

// with returns the document after an edit, in the first spelling that reads back as intended.
func (d document) with(e edit) (document, error) {
	want := e.result(d.content)
	for _, splices := range d.spellings(e) {
		edited := parse(d.spliced(splices))
		if edited.err == nil && edited.isJSON == d.isJSON && reflect.DeepEqual(edited.content, want) {
			edited.firstLine = d.firstLine
			return edited, nil
		}
	}
	if anyNode(d.root, func(node *yaml.Node) bool { return node.Kind == yaml.AliasNode }) {
		return d, errors.New("a YAML anchor shares it with other fields; edit it by hand")
	}
	return d, errors.New("it cannot be changed without rewriting other lines; edit it by hand")
}

// splice puts new text, with line feeds for line breaks, in the place of a range of the document.
type splice struct {
	start, end int
	text       string
}

// spelling is one way to write an edit: splices in the order of the text.
type spelling []splice

func (d document) spliced(splices spelling) string {
	var text strings.Builder
	copied := 0
	for _, s := range splices {
		if strings.Contains(d.text, "\r\n") {
			s.text = strings.ReplaceAll(s.text, "\n", "\r\n")
		}
		text.WriteString(d.text[copied:max(copied, s.start)] + s.text)
		copied = max(copied, s.end)
	}
	return text.String() + d.text[copied:]
}

// reach returns the node at a path and the collection that holds it. What the text lacks is nil.
func (d document) reach(path object.Path) (parent, node *yaml.Node) {
	node = d.root
	for _, step := range path {
		if node == nil {
			return nil, nil
		}
		parent = node
		if i := position(parent, step); i < 0 {
			node = nil
		} else if parent.Kind == yaml.MappingNode {
			node = parent.Content[2*i+1]
		} else {
			node = parent.Content[i]
		}
	}
	return parent, node
}

// position returns which entry of a collection a step names, or -1.
func position(collection *yaml.Node, step object.Step) int {
	if step.Kind == object.IndexStep && collection.Kind == yaml.SequenceNode && step.Index < len(collection.Content) {
		return step.Index
	}
	if step.Kind == object.FieldStep && collection.Kind == yaml.MappingNode {
		for i := 0; i < len(collection.Content); i += 2 {
			if collection.Content[i].Value == step.Field {
				return i / 2
			}
		}
	}
	return -1
}
