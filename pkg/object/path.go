package object

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path leads to a field. It reads the same in a report and in an ignore rule:
//
//	data.colour   data["app.conf"]   containers[name=web]   ports[port=53,protocol=UDP]   args[0]   env[*]
type Path []Step

// StepKind says how a Step chooses.
type StepKind uint8

// The kinds of Step.
const (
	FieldStep StepKind = iota // a map's key
	IndexStep                 // a list item, by position
	KeyStep                   // a list item, by the values of some of its fields
	AnyStep                   // every item or key
)

// Step is one part of a Path.
type Step struct {
	Kind  StepKind
	Field string
	Index int
	Keys  []ItemKey
}

// ItemKey is a field of a list item, with its value as text.
type ItemKey struct{ Field, Value string }

// Fields makes a path of map keys.
func Fields(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Field = name
	}
	return path
}

// Child returns a longer path that shares no memory with p.
func (p Path) Child(step Step) Path { return append(slices.Clip(p), step) }

// HasPrefix reports whether p is prefix or lies under it. The prefix may use [*], and fewer keys than p.
func (p Path) HasPrefix(prefix Path) bool {
	return len(prefix) <= len(p) && slices.EqualFunc(prefix, p[:len(prefix)], Step.covers)
}

func (s Step) covers(other Step) bool {
	if s.Kind == AnyStep {
		return true
	}
	for _, key := range s.Keys {
		if !slices.Contains(other.Keys, key) {
			return false
		}
	}
	return s.Kind == other.Kind && s.Field == other.Field && s.Index == other.Index
}

var (
	plainField = regexp.MustCompile(`^[A-Za-z0-9_$-]+$`)
	plainKey   = regexp.MustCompile(`^[A-Za-z0-9_./:@+$-]+$`)
)

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Kind == AnyStep:
			text.WriteString("[*]")
		case step.Kind == IndexStep:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Kind == KeyStep:
			keys := make([]string, len(step.Keys))
			for j, key := range step.Keys {
				keys[j] = quoteKey(key.Field) + "=" + quoteKey(key.Value)
			}
			text.WriteString("[" + strings.Join(keys, ",") + "]")
		case !plainField.MatchString(step.Field):
			text.WriteString("[" + strconv.Quote(step.Field) + "]")
		case i == 0:
			text.WriteString(step.Field)
		default:
			text.WriteString("." + step.Field)
		}
	}
	return text.String()
}

func quoteKey(text string) string {
	if plainKey.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// ParsePath reads the form that String writes.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != "" || len(path) == 0; {
		step, after, err := parseStep(rest, len(path) == 0)
		if err != nil {
			return nil, fmt.Errorf(`path %q, at character %d: %w; write it as in spec.containers[name=web].args[0] or data["app.conf"]`,
				text, len(text)-len(rest)+1, err)
		}
		path, rest = append(path, step), after
	}
	return path, nil
}

func parseStep(text string, first bool) (Step, string, error) {
	if inside, ok := strings.CutPrefix(text, "["); ok {
		return parseBracket(inside)
	}
	text, dotted := strings.CutPrefix(text, ".")
	if !dotted && !first {
		return Step{}, "", errors.New("expected a dot or a bracket")
	}
	end := strings.IndexAny(text+".", ".[")
	switch name := text[:end]; {
	case name == "*":
		return Step{Kind: AnyStep}, text[end:], nil
	case plainField.MatchString(name):
		return Step{Field: name}, text[end:], nil
	}
	return Step{}, "", errors.New("expected a field name")
}

func parseBracket(text string) (Step, string, error) {
	if rest, ok := strings.CutPrefix(text, "*]"); ok {
		return Step{Kind: AnyStep}, rest, nil
	}
	word, rest, err := parseWord(text)
	if err != nil {
		return Step{}, "", err
	}
	rest, alone := strings.CutPrefix(rest, "]")
	if !alone {
		return parseKeys(text)
	}
	if text[0] == '"' {
		return Step{Field: word}, rest, nil
	}
	index, err := strconv.Atoi(word)
	if err != nil || index < 0 {
		return Step{}, "", errors.New("expected an index, a quoted key or key=value")
	}
	return Step{Kind: IndexStep, Index: index}, rest, nil
}

func parseKeys(text string) (Step, string, error) {
	step := Step{Kind: KeyStep}
	for {
		field, rest, err := parseWord(text)
		if err != nil {
			return Step{}, "", err
		}
		rest, ok := strings.CutPrefix(rest, "=")
		if !ok {
			return Step{}, "", errors.New("expected key=value or a closing bracket")
		}
		value, rest, err := parseWord(rest)
		if err != nil {
			return Step{}, "", err
		}
		step.Keys = append(step.Keys, ItemKey{field, value})
		if after, closed := strings.CutPrefix(rest, "]"); closed {
			return step, after, nil
		}
		if text, ok = strings.CutPrefix(rest, ","); !ok {
			return Step{}, "", errors.New("expected a comma or a closing bracket")
		}
	}
}

// parseWord reads a quoted string, or bare text up to the next delimiter.
func parseWord(text string) (word, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", "", errors.New("the quoted text is not closed, or has a bad escape")
		}
		word, err = strconv.Unquote(quoted)
		return word, text[len(quoted):], err
	}
	end := strings.IndexAny(text+"]", "=,]")
	word = strings.TrimSpace(text[:end])
	if !plainKey.MatchString(word) {
		return "", "", errors.New("expected a name or a value; put one with special characters in double quotes")
	}
	return word, text[end:], nil
}
