package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// JSON encodes a value, on one line if indent is empty. What a terminal would obey is escaped, which changes no value.
func JSON(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return replaceUnsafe(text.String(), func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}), nil
}

// YAML is JSON's twin: the same fields in the same order.
func YAML(value any) (string, error) {
	node, err := Node(value)
	if err != nil {
		return "", err
	}
	return EncodeNode(node, false)
}

// Node gives the JSON form of a value as a YAML tree, with exact numbers and with strings that every YAML reader takes
// for strings.
func Node(value any) (*yaml.Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readNode(decoder)
}

// EncodeNode writes a tree that Node made. With flush, a list's dashes stand right below its key.
func EncodeNode(node *yaml.Node, flush bool) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if flush {
		encoder.CompactSeqIndent()
	}
	if err := encoder.Encode(node); err != nil {
		return "", err
	}
	// Node puts such characters in double quotes, where an escape is valid.
	return replaceUnsafe(text.String(), func(r rune) string { return Text(string(r)) }), nil
}

func replaceUnsafe(text string, spell func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if isUnsafe(r) && r != '\n' && r != '\t' {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func readNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case string:
		return stringNode(token), nil
	case json.Delim:
		return readCollection(decoder, token)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
}

func readCollection(decoder *json.Decoder, opening json.Delim) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	if opening == '[' {
		node.Kind = yaml.SequenceNode
	}
	for decoder.More() {
		child, err := readNode(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err := decoder.Token()
	return node, err
}

// The encoder follows YAML 1.2. Kubernetes reads 1.1, where these are no strings.
var specialInYAML11 = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?)$`)

func stringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// The encoder gets the indent wrong for a block that starts with white space.
	if Lines(text) != text || strings.TrimLeft(text, " \t\n") != text || specialInYAML11.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
