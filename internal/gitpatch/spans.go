package gitpatch

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The parser says where a node starts, and not where it ends. This file finds the rest in the text.

const blank = " \t\r\n"

var (
	lineBreak    = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	spaceOrNotes = regexp.MustCompile(`^(\s|#.*)*`)
	properties   = regexp.MustCompile(`^([&!][^\s,\]}]*(\s|#.*)*)*`)
	beforeCloser = regexp.MustCompile(`^([\s,]|#.*)*`)
	doubleQuoted = regexp.MustCompile(`(?s)^"([^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'([^']|'')*'`)
	beforeColon  = regexp.MustCompile(`^\s*:?`)
)

// layout finds the parts of a document in its text. Offsets count bytes.
type layout struct {
	document
	lineStarts []int
}

func (d document) layout() layout {
	starts := []int{0}
	for _, found := range lineBreak.FindAllStringIndex(d.text, -1) {
		starts = append(starts, found[1])
	}
	return layout{d, starts}
}

// entry is a key with its value, or an item of a list.
type entry struct {
	start int // of the key or the dash; in a flow list, of the value
	after int // the colon or the dash; in a flow list, the same as start
	end   int
	value *yaml.Node
}

func (l layout) entries(collection *yaml.Node) []entry {
	var entries []entry
	next := l.start(collection)
	for i := 0; i < len(collection.Content); i++ {
		var e entry
		switch node := collection.Content[i]; {
		case collection.Kind == yaml.MappingNode:
			e.start, e.after = l.offset(node), l.skip(beforeColon, l.end(node))
			i++
		case isFlow(collection):
			e.start, e.after = l.offset(node), l.offset(node)
		default:
			e.start = l.skip(spaceOrNotes, next)
			e.after = min(e.start+1, len(l.text))
		}
		e.value, e.end = collection.Content[i], e.after
		if !isUnwritten(e.value) {
			e.end = max(e.after, l.end(e.value))
		}
		entries, next = append(entries, e), e.end
	}
	return entries
}

// offset is where a node starts, with its anchor and tag.
func (l layout) offset(node *yaml.Node) int {
	if node.Line > len(l.lineStarts) {
		return len(l.text)
	}
	at := l.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(l.text[at:])
		at += size
	}
	return at
}

// start is where a node starts, after its anchor and tag.
func (l layout) start(node *yaml.Node) int { return l.skip(properties, l.offset(node)) }

func (l layout) end(node *yaml.Node) int {
	start := l.start(node)
	switch {
	case node.Kind == yaml.AliasNode:
		return start + len("*"+node.Value)
	case node.Kind != yaml.ScalarNode:
		end := start + 1
		if entries := l.entries(node); len(entries) > 0 {
			end = entries[len(entries)-1].end
		}
		if isFlow(node) {
			end = min(l.skip(beforeCloser, end)+1, len(l.text))
		}
		return end
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return l.skip(doubleQuoted, start)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return l.skip(singleQuoted, start)
	case isBlockScalar(node):
		return l.lineEnd(l.skipWords(l.lineEnd(start), node.Value))
	}
	return l.skipWords(start, node.Value)
}

// skipWords passes an unquoted scalar, whose value differs from its text only in white space.
func (l layout) skipWords(at int, value string) int {
	for _, word := range strings.Fields(value) {
		at = min(at+max(strings.Index(l.text[at:], word), 0)+len(word), len(l.text))
	}
	return at
}

func (l layout) skip(pattern *regexp.Regexp, at int) int {
	return at + len(pattern.FindString(l.text[at:]))
}

func (l layout) lineStart(at int) int { return strings.LastIndexByte(l.text[:at], '\n') + 1 }

// lineEnd is the offset of the line's break.
func (l layout) lineEnd(at int) int {
	if i := strings.IndexAny(l.text[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(l.text)
}

// pastBlankLines goes from the end of a line to the start of the next one that holds anything.
func (l layout) pastBlankLines(at int) int {
	return max(at, l.lineStart(len(l.text)-len(strings.TrimLeft(l.text[at:], blank))))
}

func (l layout) restOfLine(at int) string { return l.text[at:l.lineEnd(at)] }

func (l layout) startsLine(at int) bool { return strings.Trim(l.text[l.lineStart(at):at], blank) == "" }

// margin is the white space that puts text right below an offset.
func (l layout) margin(at int) string {
	before := l.text[l.lineStart(at):at]
	if l.startsLine(at) {
		return before
	}
	return strings.Repeat(" ", utf8.RuneCountInString(before))
}

// wholeLines is the splice that deletes the lines on which a range lies.
func (l layout) wholeLines(start, end int) splice {
	start, end = l.lineStart(start), l.lineEnd(end)
	if i := strings.IndexByte(l.text[end:], '\n'); i >= 0 {
		end += i + 1
	}
	return splice{start, end, ""}
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func isBlockScalar(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// isUnwritten reports a null that takes no room, as after "key:".
func isUnwritten(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}
