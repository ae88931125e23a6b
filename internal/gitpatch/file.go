package gitpatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/pkg/object"
)

const byteOrderMark = "\ufeff"

// Root returns the top of the Git work tree that holds a folder.
func Root(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at, nil
		}
		if at == filepath.Dir(at) {
			return "", fmt.Errorf("%s is not in a Git work tree; run this in a clone of the Sync's repository", dir)
		}
	}
}

// file is a manifest file cut into documents, so that an edit reads only its own document again.
type file struct {
	name     string
	original string
	docs     []*document
}

// place is where a file declares an object: a document, or an item of one that is a List.
type place struct {
	file *file
	doc  *document
	item string // the path to it within the document
}

func (p place) prefix() object.Path {
	path, _ := object.ParsePath(p.item) // nil for a whole document
	return path
}

var originLine = regexp.MustCompile(`^(.*):(\d+)$`)

func (p *patcher) find(entry timeline.Entry) (place, error) {
	name, line := entry.Origin, 0
	if match := originLine.FindStringSubmatch(name); match != nil {
		name = match[1]
		line, _ = strconv.Atoi(match[2])
	}
	if name == "" {
		return place{}, errors.New("the report does not say which file declares it")
	}
	f, err := p.open(name)
	if err != nil {
		return place{}, err
	}
	return f.find(entry, line)
}

// open follows symbolic links, because `git apply` does not, but never out of the work tree.
func (p *patcher) open(name string) (*file, error) {
	if !filepath.IsLocal(name) {
		return nil, mismatchf("%s is outside the work tree", name)
	}
	resolved, err := filepath.EvalSymlinks(filepath.Join(p.root, name))
	if err != nil {
		return nil, mismatchf("this work tree has no %s", name)
	}
	inside, err := filepath.Rel(p.root, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, mismatchf("%s leads outside the work tree", name)
	}
	name = filepath.ToSlash(inside)
	if p.files[name] != nil {
		return p.files[name], nil
	}
	data, err := os.ReadFile(resolved)
	if err != nil {
		return nil, mismatch{err}
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not in UTF-8, so a patch cannot change it", name)
	}
	p.files[name] = newFile(name, string(data))
	return p.files[name], nil
}

func newFile(name, text string) *file {
	f := &file{name: name, original: text}
	line := 1
	for _, part := range splitDocuments(strings.TrimPrefix(text, byteOrderMark)) {
		doc := parse(part)
		doc.firstLine = line
		f.docs = append(f.docs, &doc)
		line += strings.Count(part, "\n")
	}
	return f
}

// At the start of a line, these dashes are never part of a value.
var documentMarker = regexp.MustCompile(`(?m)^---(\s|$)`)

func splitDocuments(text string) []string {
	if parts := splitJSON(text); parts != nil {
		return parts
	}
	var parts []string
	start := 0
	for _, marker := range documentMarker.FindAllStringIndex(text, -1) {
		parts, start = append(parts, text[start:marker[0]]), marker[0]
	}
	return append(parts, text[start:])
}

// splitJSON returns nil unless the text is JSON values in a row.
func splitJSON(text string) []string {
	var parts []string
	decoder := json.NewDecoder(strings.NewReader(text))
	for start := int64(0); ; start = decoder.InputOffset() {
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			return append(parts, text[start:])
		} else if err != nil {
			return nil
		}
		parts = append(parts, text[start:decoder.InputOffset()])
	}
}

// find goes by the object's identity, so lines may have moved. Kustomize can change a name and a namespace, so a
// generated object is also known by its line.
func (f *file) find(entry timeline.Entry, line int) (place, error) {
	var best place
	bestScore := 0
	for _, doc := range f.docs {
		for _, path := range manifestsIn(nil, doc.content) {
			if score := doc.likeness(path, entry, line); score > bestScore {
				best, bestScore = place{f, doc, path.String()}, score
			}
		}
	}
	if bestScore > 0 {
		return best, nil
	}
	for _, doc := range f.docs {
		if doc.err != nil {
			return place{}, mismatchf("the document at %s:%d does not parse", f.name, doc.firstLine)
		}
	}
	return place{}, mismatchf("%s does not declare it", f.name)
}

func manifestsIn(at object.Path, content map[string]any) []object.Path {
	kind, _ := at.Child(object.Step{Field: "kind"}).Get(content).(string)
	itemsAt := at.Child(object.Step{Field: "items"})
	items, isList := itemsAt.Get(content).([]any)
	if !isList || !strings.HasSuffix(kind, "List") {
		return []object.Path{at}
	}
	var paths []object.Path
	for i := range items {
		paths = append(paths, manifestsIn(itemsAt.Child(object.Step{Kind: object.IndexStep, Index: i}), content)...)
	}
	return paths
}

// likeness is 0 for a manifest that is not the entry's object, and higher the surer it is.
func (d *document) likeness(at object.Path, entry timeline.Entry, line int) int {
	manifest := at.Get(d.content)
	text := func(of any, names ...string) string {
		value, _ := object.Fields(names...).Get(of).(string)
		return value
	}
	typed := manifest
	kind := text(typed, "kind")
	if kind == "" && len(at) > 0 { // the items of a RoleList need not say what they are
		typed = at[:len(at)-2].Get(d.content)
		kind = strings.TrimSuffix(text(typed, "kind"), "List")
	}
	group, _, named := strings.Cut(text(typed, "apiVersion"), "/")
	if !named {
		group = ""
	}
	if kind != entry.Object.Kind || group != entry.Object.Group {
		return 0
	}
	name, namespace := text(manifest, "metadata", "name"), text(manifest, "metadata", "namespace")
	_, node := d.reach(at)
	atLine := node != nil && d.firstLine+node.Line-1 == line
	switch {
	case entry.Generated && atLine && strings.Contains(entry.Object.Name, name):
		return 3
	case name != entry.Object.Name:
		return 0
	case namespace == entry.Object.Namespace:
		return 2
	case namespace == "" || entry.Object.Namespace == "" || entry.Generated:
		return 1
	}
	return 0
}

func (f *file) diff() string {
	var edited strings.Builder
	if strings.HasPrefix(f.original, byteOrderMark) {
		edited.WriteString(byteOrderMark)
	}
	for _, doc := range f.docs {
		edited.WriteString(doc.text)
	}
	if edited.String() == f.original {
		return ""
	}
	from, to := quotePath("a/"+f.name), quotePath("b/"+f.name)
	// The edits are made from this very text, so they always fit.
	hunks, _ := udiff.ToUnified(from, to, f.original, udiff.Lines(f.original, edited.String()), udiff.DefaultContextLines)
	return "diff --git " + from + " " + to + "\n" + hunks
}

// quotePath writes a name as Git reads it, whatever its characters.
func quotePath(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.String() == name && !strings.Contains(name, " ") {
		return name
	}
	return `"` + quoted.String() + `"`
}
