package render

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const namedFolders = 8

// missingPath is an fs.ErrNotExist that says what there is instead.
type missingPath struct{ path, instead string }

func (m missingPath) Error() string {
	return fmt.Sprintf("%s: the path does not exist; check its spelling and the revision (%s)", m.path, m.instead)
}

func (missingPath) Unwrap() error { return fs.ErrNotExist }

// nearest names the folders in the deepest one that exists on the way to a path.
func (r *run) nearest(name string) string {
	dir := path.Dir(name)
	real, info, err := r.tree.Resolve(dir)
	if dir != "." && (err != nil || !info.IsDir()) {
		return r.nearest(dir)
	}
	entries, _ := r.tree.List(real) // the hint is then only shorter
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, path.Join(dir, entry.Name()))
		}
	}
	if len(folders) > namedFolders {
		folders = append(folders[:namedFolders], "…")
	}
	return "folders there: " + cmp.Or(strings.Join(folders, ", "), "none")
}
