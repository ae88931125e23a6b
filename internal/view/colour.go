package view

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Colour paints text when it is true, and returns it unchanged when it is false. Pass cluster text through Text first.
type Colour bool

// ColourFor is on only for a terminal, and not when NO_COLOR is set or TERM is dumb.
func ColourFor(w io.Writer) Colour {
	return Colour(IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width is the number of columns of a terminal, and 0 for anything else.
func Width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Red is for failures and removed lines.
func (c Colour) Red(text string) string { return c.paint("31", text) }

// Green is for successes and added lines.
func (c Colour) Green(text string) string { return c.paint("32", text) }

// Yellow is for what waits.
func (c Colour) Yellow(text string) string { return c.paint("33", text) }

// Bold is for headings.
func (c Colour) Bold(text string) string { return c.paint("1", text) }

// Dim is for remarks.
func (c Colour) Dim(text string) string { return c.paint("2", text) }

func (c Colour) paint(code, text string) string {
	if !c || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
