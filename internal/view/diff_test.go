package view

import (
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

func TestTextSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":         "plain é 日本",
		"\x1b[2Jgone":        `\x1b[2Jgone`,
		"a\r\nb\tc\x07":      `a\r\nb\tc\a`,
		"\u009b31m\x9b":      `\u009b31m\x9b`,
		"\u202egnp.exe":      `\u202egnp.exe`,
		"a\u200bb\u2028\x7f": `a\u200bb\u2028\x7f`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %s, want %s", text, got, want)
		}
	}
	if got := Lines("a\n\tb\r"); got != "a\n\tb\\r" {
		t.Errorf("Lines gave %q", got)
	}
}

func TestDiffShowsEachKindOfValue(t *testing.T) {
	field := func(git, live string) v1alpha1.FieldChange {
		return v1alpha1.FieldChange{Path: "f", Git: v1alpha1.Value(git), Live: v1alpha1.Value(live)}
	}
	for name, c := range map[string]struct {
		field v1alpha1.FieldChange
		minus Side
		want  string
	}{
		"scalar":          {field(`"a"`, `"b"`), Git, "-   a\n+   b\n"},
		"live as minus":   {field(`"a"`, `"b"`), Live, "-   b\n+   a\n"},
		"type only":       {field(`"1"`, `1`), Git, "-   \"1\"\n+   1\n"},
		"large number":    {field(`9007199254740992`, `9007199254740993`), Git, "-   9007199254740992\n+   9007199254740993\n"},
		"added map":       {field(``, `{"name":"A","value":""}`), Git, "+   name: A\n+   value: \"\"\n"},
		"lines":           {field(`"1\n2\n3\n4\n5\n6\n"`, `"1\n2\n3\n4\nx \n6\n"`), Git, "    (from line 2)\n    2\n    3\n    4\n-   5\n+   x·\n    6\n"},
		"final break":     {field(`"a\n"`, `"a"`), Git, "-   a\n+   a\n    (no line break at the end)\n"},
		"escape sequence": {field(``, `"a\n\u001b[2J"`), Git, "+   a\n+   \\x1b[2J\n"},
		"secret": {v1alpha1.FieldChange{Path: "f", Change: v1alpha1.FieldRemoved, Redacted: true}, Live,
			"    (added; secret values are not shown)\n"},
	} {
		var got strings.Builder
		if err := (Diff{Minus: c.minus}).Write(&got, []v1alpha1.FieldChange{c.field}); err != nil {
			t.Fatal(err)
		}
		if want := "  f\n" + c.want; got.String() != want {
			t.Errorf("%s: got\n%swant\n%s", name, &got, want)
		}
	}
}
