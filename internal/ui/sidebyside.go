package ui

import (
	"unicode"

	"github.com/syncd-dev/syncd/internal/view"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// diffRow is one line of each side, or a remark across both.
type diffRow struct {
	Git, Live diffCell
	Remark    string
}

// diffCell is a line whose Marked part differs from the other side. Its Class is empty where a side has no line.
type diffCell struct {
	Class                 string
	Before, Marked, After string
}

func sideBySide(field v1alpha1.FieldChange) []diffRow {
	var rows []diffRow
	unpaired := 0 // the first row whose removed line has no added line beside it
	for _, line := range (view.Diff{}).Lines(field) {
		switch {
		case line.Op == view.Minus:
			rows = append(rows, diffRow{Git: diffCell{Class: "minus", Before: line.Text}})
			continue
		case line.Op == view.Plus && unpaired < len(rows):
			rows[unpaired] = pair(rows[unpaired].Git.Before, line.Text)
			unpaired++
			continue
		case line.Op == view.Plus:
			rows = append(rows, diffRow{Live: diffCell{Class: "plus", Before: line.Text}})
		case line.Op == view.Same:
			same := diffCell{Class: "same", Before: line.Text}
			rows = append(rows, diffRow{Git: same, Live: same})
		default:
			rows = append(rows, diffRow{Remark: line.Text})
		}
		unpaired = len(rows)
	}
	return rows
}

// pair marks the words between what two lines share at their start and at their end.
func pair(gitLine, liveLine string) diffRow {
	git, live := []rune(gitLine), []rune(liveLine)
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	head, tail, shorter := 0, 0, min(len(git), len(live))
	for head < shorter && git[head] == live[head] {
		head++
	}
	for head > 0 && inWord(git[head-1]) {
		head--
	}
	for tail < shorter-head && git[len(git)-1-tail] == live[len(live)-1-tail] {
		tail++
	}
	for tail > 0 && inWord(git[len(git)-tail]) {
		tail--
	}
	cell := func(class string, line []rune) diffCell {
		if head+tail == 0 {
			return diffCell{Class: class, Before: string(line)}
		}
		return diffCell{class, string(line[:head]), string(line[head : len(line)-tail]), string(line[len(line)-tail:])}
	}
	return diffRow{Git: cell("minus", git), Live: cell("plus", live)}
}
