package view

import (
	"strings"
	"unicode/utf8"
)

const (
	columnGap     = 2
	minLastColumn = 24
)

// Cell is one cell of a Table. The table makes its text safe, and then paints it if Paint is set.
type Cell struct {
	Text  string
	Paint func(string) string
}

// Table aligns rows. Its columns only ever grow, so rows that come later line up with earlier ones where they fit.
type Table struct {
	// Width is that of the terminal, or 0 for no limit. The last column is cut to it, or where there is little room
	// moves to a line of its own.
	Width  int
	widths []int
}

// Format returns the rows as lines.
func (t *Table) Format(rows ...[]Cell) string {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(Text(cell.Text)))
		}
	}
	var lines strings.Builder
	for _, row := range rows {
		lines.WriteString(t.line(row) + "\n")
	}
	return lines.String()
}

func (t *Table) line(row []Cell) string {
	line, used, last := "", 0, len(row)-1
	for i, cell := range row[:last] {
		text := Text(cell.Text)
		line += cell.paint(text) + strings.Repeat(" ", t.widths[i]+columnGap-utf8.RuneCountInString(text))
		used += t.widths[i] + columnGap
	}
	text := Text(row[last].Text)
	if t.Width > 0 {
		if t.Width-used < min(minLastColumn, t.widths[last]) && text != "" {
			used = t.widths[0] + columnGap
			line = strings.TrimRight(line, " ") + "\n" + strings.Repeat(" ", used)
		}
		text = Cut(text, max(t.Width-used, minLastColumn))
	}
	return strings.TrimRight(line+row[last].paint(text), " ")
}

func (c Cell) paint(text string) string {
	if c.Paint == nil {
		return text
	}
	return c.Paint(text)
}

// Heading makes the first row of a table.
func (c Colour) Heading(titles ...string) []Cell {
	row := make([]Cell, len(titles))
	for i, title := range titles {
		row[i] = Cell{title, c.Dim}
	}
	return row
}
