package object

import (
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
