package gitpatch

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/syncd-dev/syncd/pkg/object"
)

type verb int

const (
	replace verb = iota
	insert
	remove
)

// edit changes one entry of a map or a list. Its path has only keys and indexes.
type edit struct {
	verb  verb
	path  object.Path
	value any
}

// result is what a document must say after the edit.
func (e edit) result(content map[string]any) map[string]any {
	parent, last := e.path[:len(e.path)-1], e.path[len(e.path)-1]
	if e.verb != insert || last.Kind == object.FieldStep {
		return e.path.With(content, e.value)
	}
	items, _ := parent.Get(content).([]any)
	return parent.With(content, slices.Insert(slices.Clone(items), last.Index, e.value))
}

// editsBetween returns the smallest edits, so that the lines and comments between them stay.
func editsBetween(at object.Path, from, to any) []edit {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	fromMap, _ := from.(map[string]any)
	toMap, _ := to.(map[string]any)
	fromList, _ := from.([]any)
	toList, _ := to.([]any)
	switch {
	case len(fromMap) > 0 && len(toMap) > 0:
		return mapEdits(at, fromMap, toMap)
	case len(fromList) > 0 && len(toList) > 0:
		return listEdits(at, fromList, toList)
	}
	return []edit{{replace, at, to}}
}

func mapEdits(at object.Path, from, to map[string]any) []edit {
	var edits []edit
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if path := at.Child(object.Step{Field: name}); from[name] != nil {
			edits = append(edits, editsBetween(path, from[name], to[name])...)
		} else if to[name] != nil {
			edits = append(edits, edit{insert, path, to[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if _, kept := to[name]; !kept {
			edits = append(edits, edit{remove, at.Child(object.Step{Field: name}), nil})
		}
	}
	return edits
}

// listEdits compares lists as texts with an item on each line.
func listEdits(at object.Path, from, to []any) []edit {
	item := func(i int) object.Path { return at.Child(object.Step{Kind: object.IndexStep, Index: i}) }
	before := itemLines(from)
	var edits []edit
	shift := 0 // by how much the edits so far have moved the items after them
	for _, change := range udiff.Lines(before, itemLines(to)) {
		start := strings.Count(before[:change.Start], "\n")
		gone, come := strings.Count(before[change.Start:change.End], "\n"), strings.Count(change.New, "\n")
		for i := range max(gone, come) {
			switch index := start + shift + i; {
			case i >= come:
				edits = append(edits, edit{remove, item(start + shift + come), nil})
			case i >= gone:
				edits = append(edits, edit{insert, item(index), to[index]})
			default:
				edits = append(edits, editsBetween(item(index), from[start+i], to[index])...)
			}
		}
		shift += come - gone
	}
	return edits
}

func itemLines(items []any) string {
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for _, item := range items {
		_ = encoder.Encode(item) // it came from JSON
	}
	return lines.String()
}
