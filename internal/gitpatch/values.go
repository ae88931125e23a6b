package gitpatch

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncd-dev/syncd/internal/view"
)

// Values are written in the manner of the text around them. They came from JSON, so encoding them cannot fail.

// inline writes a value in flow style, and a string in the quotes of the node that it replaces, if there is one.
// In JSON, a margin spreads it over several lines.
func (l layout) inline(value any, old *yaml.Node, margin string) string {
	if l.isJSON {
		indent := ""
		if margin != "" {
			indent = l.margin(l.offset(l.root.Content[0]))
		}
		text, _ := view.JSON(value, indent)
		return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+margin)
	}
	node := nodeOf(value)
	if _, isText := value.(string); isText && old != nil && node.Style == 0 {
		node.Style = old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	}
	quoteLineBreaks(node)
	// What needs no quotes in a flow list needs none anywhere.
	text := encode(&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{node}}, false)
	if plain, isText := value.(string); isText && node.Style == 0 && old != nil && !l.inFlow(old) && encode(node, false) == plain {
		return plain
	}
	return text[1 : len(text)-1]
}

// inFlow reports whether a node stands in a flow collection.
func (l layout) inFlow(node *yaml.Node) bool {
	return anyNode(l.root, func(parent *yaml.Node) bool { return isFlow(parent) && slices.Contains(parent.Content, node) })
}

func anyNode(node *yaml.Node, is func(*yaml.Node) bool) bool {
	return is(node) || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return anyNode(child, is) })
}

func (l layout) jsonMargin(e entry) string {
	if !l.startsLine(e.start) {
		return ""
	}
	return l.margin(e.start)
}

// blocks returns ways to write what follows a dash or a key's colon, which stands at a margin.
func (l layout) blocks(value any, afterDash bool, margin, textMargin string) []string {
	inline := " " + l.inline(value, nil, "")
	if text, isText := value.(string); isText && strings.Contains(text, "\n") && view.Lines(text) == text {
		return []string{literal(text, textMargin), inline}
	}
	holder, lead := nodeOf(map[string]any{"k": value}), "k:"
	if afterDash {
		holder, lead = nodeOf([]any{value}), "-"
	}
	text := strings.TrimPrefix(encode(holder, anyNode(l.root, hasFlushList)), lead)
	return []string{indentLines(text, margin), inline}
}

// literal is written here because the encoder would quote a whole file for one space at the end of a line.
func literal(text, margin string) string {
	header := " |"
	body, ended := strings.CutSuffix(text, "\n")
	if !ended {
		header += "-"
	} else if strings.HasSuffix(body, "\n") {
		header += "+"
	}
	return header + indentLines("\n"+body, margin)
}

// indentLines moves every line but the first, and leaves empty ones empty.
func indentLines(text, margin string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = margin + line
		}
	}
	return strings.Join(lines, "\n")
}

// hasFlushList reports whether a map has a list whose dashes stand right below its key.
func hasFlushList(node *yaml.Node) bool {
	for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if list := node.Content[i]; list.Kind == yaml.SequenceNode && !isFlow(list) && list.Column == node.Content[i-1].Column {
			return true
		}
	}
	return false
}

func hasEntries(value any) bool {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	return len(fields)+len(items) > 0
}

func nodeOf(value any) *yaml.Node {
	node, _ := view.Node(value)
	putNameFirst(node)
	return node
}

func encode(node *yaml.Node, flush bool) string {
	text, _ := view.EncodeNode(node, flush)
	return strings.TrimSuffix(text, "\n")
}

// putNameFirst writes a container or a variable as people do.
func putNameFirst(node *yaml.Node) {
	for i, child := range node.Content {
		putNameFirst(child)
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == "name" {
			node.Content = slices.Concat(node.Content[i:i+2], node.Content[:i], node.Content[i+2:])
		}
	}
}

func quoteLineBreaks(node *yaml.Node) {
	if strings.Contains(node.Value, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteLineBreaks(child)
	}
}
