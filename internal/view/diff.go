package view

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Side is one of the two values of a field.
type Side int

// The sides. A drift report takes Git as the minus side; a preview of a commit takes Live.
const (
	Git Side = iota
	Live
)

// Op says what a line of a diff is.
type Op string

// The kinds of line. A Remark is about the values and no part of them.
const (
	Same   Op = " "
	Minus  Op = "-"
	Plus   Op = "+"
	Remark Op = "#"
)

// DiffLine is one line of a diff. Its text is safe for a terminal.
type DiffLine struct {
	Op   Op
	Text string
}

const contextLines = 3

// Diff writes fields as a diff. Its zero value has Git as the minus side, no indent and no colour.
type Diff struct {
	Minus  Side
	Indent string
	Colour Colour
}

// Write prints each field's path, and below it the lines that differ.
func (d Diff) Write(w io.Writer, fields []v1alpha1.FieldChange) error {
	var text strings.Builder
	for _, field := range fields {
		fmt.Fprintf(&text, "%s  %s\n", d.Indent, d.Colour.Bold(Text(field.Path)))
		for _, line := range d.Lines(field) {
			fmt.Fprintf(&text, "%s%s\n", d.Indent, d.paint(line))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (d Diff) paint(line DiffLine) string {
	switch line.Op {
	case Minus:
		return d.Colour.Red("-   " + line.Text)
	case Plus:
		return d.Colour.Green("+   " + line.Text)
	case Remark:
		return d.Colour.Dim("    (" + line.Text + ")")
	}
	return "    " + line.Text
}

// Lines compares the two values of a field: text of several lines as it is, and anything else as YAML.
func (d Diff) Lines(field v1alpha1.FieldChange) []DiffLine {
	asText := field.Truncated || isMultiline(field.Git) || isMultiline(field.Live)
	before, after := valueText(field.Git, asText), valueText(field.Live, asText)
	if d.Minus == Live {
		before, after = after, before
	}
	lines := compareLines(before, after)
	for _, remark := range d.remarks(field) {
		lines = append(lines, DiffLine{Remark, remark})
	}
	return lines
}

func (d Diff) remarks(field v1alpha1.FieldChange) []string {
	var remarks []string
	if field.Redacted {
		change := field.Change
		switch {
		case d.Minus == Live && change == v1alpha1.FieldAdded:
			change = v1alpha1.FieldRemoved
		case d.Minus == Live && change == v1alpha1.FieldRemoved:
			change = v1alpha1.FieldAdded
		}
		remarks = append(remarks, strings.ToLower(Text(string(change)))+"; secret values are not shown")
	}
	if field.Truncated {
		remarks = append(remarks, "long values, cut to where they differ")
	}
	if field.Reordered {
		remarks = append(remarks, "the same items in another order")
	}
	return remarks
}

func compareLines(before, after string) []DiffLine {
	if before != "" && after != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") {
		before, after = before+"\n", after+"\n"
	}
	// The edits are made from these very texts, so they always fit.
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	var lines []DiffLine
	for _, hunk := range diff.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, DiffLine{Remark, fmt.Sprintf("from line %d", hunk.FromLine)})
		}
		for _, line := range hunk.Lines {
			content, ended := strings.CutSuffix(line.Content, "\n")
			lines = append(lines, diffLine(line.Kind, Lines(content)))
			if !ended && line.Kind != udiff.Equal && before != "" && after != "" {
				lines = append(lines, DiffLine{Remark, "no line break at the end"})
			}
		}
	}
	return lines
}

func diffLine(kind udiff.OpKind, text string) DiffLine {
	if kind == udiff.Equal {
		return DiffLine{Same, text}
	}
	// Spaces at the end may be all that differs.
	trimmed := strings.TrimRight(text, " ")
	text = trimmed + strings.Repeat("·", len(text)-len(trimmed))
	if kind == udiff.Delete {
		return DiffLine{Minus, text}
	}
	return DiffLine{Plus, text}
}

func isMultiline(value v1alpha1.Value) bool {
	var text string
	return json.Unmarshal(value, &text) == nil && strings.Contains(text, "\n")
}

func valueText(value v1alpha1.Value, asText bool) string {
	var text string
	if len(value) == 0 || asText && json.Unmarshal(value, &text) == nil {
		return text
	}
	text, err := YAML(value)
	if err != nil {
		return string(value) + "\n"
	}
	return text
}
