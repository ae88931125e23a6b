package cli

import (
	"os"

	"github.com/syncd-dev/syncd/internal/gitpatch"
	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/view"
)

func printPatch(s *session, entries []timeline.Entry) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	root, err := gitpatch.Root(dir)
	if err != nil {
		return err
	}
	result := gitpatch.Make(root, entries)
	for _, note := range result.Notes {
		s.notes.line("syncd: %s", note)
	}
	if view.IsTerminal(s.out.out) {
		result.Patch = view.Lines(result.Patch)
	}
	s.out.write(result.Patch)
	if result.Patch == "" {
		s.notes.line("syncd: there is nothing to patch")
	} else if _, err := os.Stat(".git"); err != nil {
		s.notes.line("syncd: run `git apply` in %s; from here it silently skips files outside this folder", root)
	}
	return nil
}
