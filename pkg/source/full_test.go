//go:build linux || darwin

package source

import (
	"syscall"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

func TestAFullDiskFailsOnlyNewCommitsAndOnlyWhileItIsFull(t *testing.T) {
	repo := gittest.New(t)
	c, req, files := newCache(t, Options{}), Request{URL: repo.URL}, tree{"a": noise(1, 4<<20)}
	held := wantRevision(t, c, req, repo.Commit(files))
	head := repo.Commit(tree{"b": noise(2, 100<<10)})

	// A limit on the size of files fails a write half-way, as a full disk does.
	var usual syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	free := func() { check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	defer free()
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4<<20 + 10<<10, Max: usual.Max}))
	wantFailure(t, c, req, "cannot write to the Git cache", "free space")
	wantFiles(t, wantRevision(t, c, at(req, held.Revision), held.Revision), files)

	free()
	wantFiles(t, wantRevision(t, c, req, head), tree{"a": files["a"], "b": noise(2, 100<<10)})
}
