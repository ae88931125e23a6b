package gitpatch

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncd-dev/syncd/pkg/object"
)

// spellings returns ways to write an edit, the neatest first. The caller checks them, so one may be wrong.
func (d document) spellings(e edit) []spelling {
	parentPath, last := e.path[:len(e.path)-1], e.path[len(e.path)-1]
	parent, node := d.reach(e.path)
	if parent == nil || parent.Kind == yaml.AliasNode || parent.Kind == yaml.ScalarNode {
		return nil
	}
	l := d.layout()
	entries := l.entries(parent)
	switch at := position(parent, last); {
	case e.verb == remove && node == nil:
		return nil
	case len(entries) == 0, e.verb == remove && len(entries) == 1:
		if len(parentPath) == 0 {
			return nil
		}
		return d.spellings(edit{replace, parentPath, parentPath.Get(e.result(d.content))})
	case e.verb == remove && isFlow(parent):
		return l.removeInFlow(entries, at)
	case e.verb == remove:
		return l.removeInBlock(entries, at)
	case node != nil && (e.verb == replace || last.Kind == object.FieldStep):
		return l.replace(parent, entries[at], e.value)
	}
	at := len(entries)
	if last.Kind == object.IndexStep {
		at = last.Index
	}
	if isFlow(parent) {
		return l.insertInFlow(entries, at, last, e.value)
	}
	return l.insertInBlock(entries, at, last, e.value)
}

func (l layout) replace(parent *yaml.Node, e entry, value any) []spelling {
	if isUnwritten(e.value) && isFlow(parent) {
		return []spelling{{{e.after, e.end, " " + l.inline(value, nil, "")}}}
	}
	if isUnwritten(e.value) {
		return l.replaceInBlock(parent, e, value)
	}
	start := l.start(e.value)
	inPlace := spelling{{start, e.end, l.inline(value, e.value, l.jsonMargin(e))}}
	ways := l.replaceWords(start, e, value)
	switch text, isText := value.(string); {
	case isFlow(parent), isFlow(e.value) && len(e.value.Content) > 0:
		return append(ways, inPlace)
	case isBlockScalar(e.value), e.value.Kind != yaml.ScalarNode && !isFlow(e.value), hasEntries(value):
	case !isText || !strings.Contains(text, "\n") || e.value.Style&yaml.DoubleQuotedStyle != 0:
		ways = append(ways, inPlace)
	}
	return append(ways, l.replaceInBlock(parent, e, value)...)
}

// replaceWords changes only the words that differ in a string that is wrapped over several lines.
func (l layout) replaceWords(start int, e entry, value any) []spelling {
	old := e.value.Value
	text, isText := value.(string)
	if !isText || e.value.Kind != yaml.ScalarNode || l.lineEnd(start) >= e.end {
		return nil
	}
	head, tail := 0, 0
	for head < min(len(old), len(text)) && old[head] == text[head] {
		head++
	}
	head = strings.LastIndexAny(old[:head], blank) + 1
	for tail < min(len(old), len(text))-head && old[len(old)-1-tail] == text[len(text)-1-tail] {
		tail++
	}
	tail -= strings.IndexAny(old[len(old)-tail:]+" ", blank)
	from, to := old[head:len(old)-tail], text[head:len(text)-tail]
	if from == "" || to == "" || strings.Contains(to, "\n") {
		return nil
	}
	// The words may occur earlier too, and have as many forerunners in the text as in the value.
	if isBlockScalar(e.value) {
		start = l.lineEnd(start)
	}
	parts := strings.SplitN(l.text[start:e.end], from, strings.Count(old[:head], from)+2)
	if len(parts) < 2 {
		return nil
	}
	end := e.end - len(parts[len(parts)-1])
	return []spelling{{{end - len(from), end, to}}}
}

var trailingComment = regexp.MustCompile(`[ \t]+#.*$`)

// replaceInBlock rewrites all that follows an entry's colon or dash, but for the comment on its first line.
func (l layout) replaceInBlock(parent *yaml.Node, e entry, value any) []spelling {
	commentFrom := e.after
	if e.end <= l.lineEnd(e.after) && !isBlockScalar(e.value) {
		commentFrom = e.end
	}
	comment := trailingComment.FindString(l.restOfLine(commentFrom))
	margin := l.margin(e.start)
	textMargin := margin + "  "
	if isBlockScalar(e.value) && strings.TrimSpace(e.value.Value) != "" {
		firstWord := strings.Fields(e.value.Value)[0]
		textMargin = l.margin(l.skipWords(l.lineEnd(e.after), firstWord) - len(firstWord))
	}
	var ways []spelling
	for _, text := range l.blocks(value, parent.Kind == yaml.SequenceNode, margin, textMargin) {
		first, _, _ := strings.Cut(text, "\n")
		ways = append(ways, l.upToLineEnd(e.after, e.end, first+comment+text[len(first):])...)
	}
	return ways
}

// upToLineEnd replaces a range and the rest of its last line. A block of text can depend on the line breaks after it.
func (l layout) upToLineEnd(start, end int, text string) []spelling {
	end = l.lineEnd(end)
	return []spelling{{{start, end, text}}, {{start, l.pastBlankLines(end), text + "\n"}}}
}

func (l layout) insertInBlock(entries []entry, at int, step object.Step, value any) []spelling {
	margin, lead := l.margin(entries[0].start), "-"
	if step.Kind == object.FieldStep {
		lead = l.inline(step.Field, nil, "") + ":"
	}
	var ways []spelling
	for _, text := range l.blocks(value, step.Kind == object.IndexStep, margin, margin+"  ") {
		if at == 0 {
			ways = append(ways, spelling{{entries[0].start, entries[0].start, lead + text + "\n" + margin}})
			continue
		}
		end := l.lineEnd(entries[at-1].end)
		ways = append(ways, l.upToLineEnd(end, end, "\n"+margin+lead+text)...)
		// The entry before may be a block of text that keeps the blank lines after it.
		next := l.pastBlankLines(end)
		ways = append(ways, spelling{{next, next, margin + lead + text + "\n"}})
	}
	return ways
}

func (l layout) removeInBlock(entries []entry, at int) []spelling {
	e := entries[at]
	if l.startsLine(e.start) {
		// The entry before may be a block of text, which would take in the blank lines after this one.
		lines := l.wholeLines(e.start, e.end)
		return []spelling{{lines}, {{lines.start, l.pastBlankLines(lines.end), ""}}}
	}
	// It shares its line with a dash, which passes to the next entry unless a comment stands between them.
	end := l.lineEnd(e.end)
	if at+1 < len(entries) && strings.Trim(l.text[end:entries[at+1].start], blank) == "" {
		return []spelling{{{e.start, entries[at+1].start, ""}}}
	}
	return []spelling{{{len(strings.TrimRight(l.text[:e.start], " ")), end, ""}}}
}

var (
	endsLine   = regexp.MustCompile(`^[ \t]*(,?)[ \t]*(#.*)?$`)
	commaAfter = regexp.MustCompile(`^\s*,[ \t]*`)
)

func (l layout) insertInFlow(entries []entry, at int, step object.Step, value any) []spelling {
	beside := entries[max(at-1, 0)]
	text, gap := l.inline(value, nil, l.jsonMargin(beside)), " "
	if step.Kind == object.FieldStep {
		text = l.inline(step.Field, nil, "") + ": " + text
	}
	if l.startsLine(beside.start) {
		gap = "\n" + l.margin(beside.start)
	}
	if at == 0 {
		return []spelling{{{beside.start, beside.start, text + "," + gap}}}
	}
	end := l.lineEnd(beside.end)
	switch rest := endsLine.FindStringSubmatch(l.restOfLine(beside.end)); {
	case rest == nil || gap == " ":
		return []spelling{{{beside.end, beside.end, "," + gap + text}}}
	case rest[1] == ",":
		return []spelling{{{end, end, gap + text + ","}}}
	}
	return []spelling{{{beside.end, beside.end, ","}, {end, end, gap + text}}}
}

func (l layout) removeInFlow(entries []entry, at int) []spelling {
	e := entries[at]
	rest := endsLine.FindStringSubmatch(l.restOfLine(e.end))
	alone := rest != nil && l.startsLine(e.start)
	switch isLast := at == len(entries)-1; {
	case alone && rest[1] == ",":
		return []spelling{{l.wholeLines(e.start, e.end)}}
	case !isLast:
		return []spelling{{{e.start, l.skip(commaAfter, e.end), ""}}}
	}
	previous := entries[at-1].end
	if alone && commaAfter.MatchString(l.restOfLine(previous)) {
		comma := previous + strings.IndexByte(l.text[previous:], ',')
		return []spelling{{{comma, comma + 1, ""}, l.wholeLines(e.start, e.end)}}
	}
	return []spelling{{{previous, e.end, ""}}}
}
