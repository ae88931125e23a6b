package source

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

func symlink(repo *gittest.Repo, name, target string) {
	path := filepath.Join(repo.Dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.Symlink(target, path))
}

// noise returns text that does not compress.
func noise(seed, size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data))
	return string(data)
}

func TestASnapshotKeepsTheContractOfIOFS(t *testing.T) {
	repo := gittest.New(t)
	files := tree{"a.b": "sorts between a and a/ in Git", "a/é ü.yaml": "x", "a/empty": "", "large": noise(1, 5000)}
	for i := range 2 * indexAbove {
		files[fmt.Sprint("many/", i)] = fmt.Sprint(i)
	}
	symlink(repo, "link", "a.b")
	snapshot := wantRevision(t, newCache(t, Options{}), Request{URL: repo.URL}, repo.Commit(files))
	if err := fstest.TestFS(snapshot.FS, "a.b", "a/é ü.yaml", "a/empty", "large", "many/31"); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"absent", "many/absent", "a.b/below"} {
		if _, err := fs.Stat(snapshot.FS, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, path := range (tree{".": "", "a": "a", "many/7": "many/7", "link": "a.b"}) {
		if got, want := must(filesOf(snapshot).Digest(name)), repo.Git("rev-parse", "HEAD:"+path); got != want {
			t.Errorf("the digest of %s is %s, want %s", name, got, want)
		}
	}
}

func TestE5_FollowsInwardSymlinksAndFailsBadOnesOnlyWhenRead(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, repo *gittest.Repo, req Request) {
		outside := filepath.Join(t.TempDir(), "file")
		check(os.WriteFile(outside, []byte("outside"), 0o600))
		for name, target := range (tree{
			"app/file": "../base/deep/a.yaml", "app/dir": "../base/deep/", "app/chain": "file", "app/up": "dir/../b.yaml",
			"bad/absolute": outside, "bad/climbing": "../../file", "bad/loop": "pool", "bad/pool": "loop", "bad/dangling": "nothing",
		}) {
			symlink(repo, name, target)
		}
		files := wantRevision(t, newCache(t, Options{}), req, repo.Commit(tree{"base/deep/a.yaml": "a", "base/b.yaml": "b"})).FS

		for name, want := range (tree{"app/file": "a", "app/dir/a.yaml": "a", "app/chain": "a", "app/up": "b"}) {
			if got, err := fs.ReadFile(files, name); string(got) != want {
				t.Errorf("%s holds %q, %v", name, got, err)
			}
		}
		if _, err := fs.Stat(files, "app/dir/absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("an absent file behind a sound link: %v", err)
		}
		if list := must(fs.ReadDir(files, "bad")); len(list) != 5 || list[0].Type() != fs.ModeSymlink {
			t.Errorf("listed %v", list)
		}
		if target := must(fs.ReadLink(files, "bad/climbing")); target != "../../file" {
			t.Errorf("the link reads %q", target)
		}
		for name, phrase := range (tree{"absolute": "leads out", "climbing": "leads out", "loop": "loop", "dangling": "points at nothing"}) {
			_, err := fs.ReadFile(files, "bad/"+name)
			wantError(t, err, "bad/"+name, phrase)
			_, err = fs.Stat(files, "bad/"+name)
			wantError(t, err, phrase)
		}
	})
}

func TestE4_AnLFSPointerIsAnErrorWhenRead(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, repo *gittest.Repo, req Request) {
		pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 9\n"
		files := wantRevision(t, newCache(t, Options{}), req, repo.Commit(tree{"crds.yaml": pointer})).FS
		_, err := fs.ReadFile(files, "crds.yaml")
		wantError(t, err, "crds.yaml", "Git LFS pointer")
		_, err = files.Open("crds.yaml")
		wantError(t, err, "Git LFS pointer")
	})
}

func TestACommitPastTheSizeLimitIsRefusedOnceAndByName(t *testing.T) {
	copies, tiny := tree{}, tree{}
	for i := range 300 {
		copies[fmt.Sprint("big/", i%3)], tiny[fmt.Sprint("big/", i)] = noise(0, 400<<10), ""
	}
	for name, files := range map[string]tree{"one file": {"big": strings.Repeat("0", 2<<20)}, "copies of a file": copies, "many empty files": tiny} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			c, req := newCache(t, Options{MaxRepoBytes: 1 << 20}), Request{URL: repo.URL}
			head := repo.Commit(files)
			wantRefused(t, c, req, head, "repo size limit of 1 MiB")
			wantRefused(t, c, req, head, "repo size limit of 1 MiB")
			if n := repo.Server.Counts().Fetches; n != 1 {
				t.Errorf("fetched %d times", n)
			}
			wantFiles(t, wantRevision(t, c, req, repo.Commit(tree{"a": "1"}, "big")), tree{"a": "1"})
		})
	}
}

func TestReadsALocalRepositoryOnlyWhenAllowedAndWithNoGitBinary(t *testing.T) {
	repo := gittest.New(t)
	files := tree{"a/b": "1", "large": noise(1, 2<<20)}
	tagged := repo.Commit(files)
	repo.Git("tag", "--annotate", "--message", "one", "v1.0.0")
	middle := repo.Commit(tree{"large": files["large"] + "more"})
	repo.Git("gc")
	head := repo.Commit(tree{"a/b": "2"}, "large")
	check(os.WriteFile(filepath.Join(repo.Dir, "uncommitted"), nil, 0o600))
	bare, shared := repo.Git("rev-parse", "--absolute-git-dir"), t.TempDir()
	repo.Git("clone", "--shared", bare, shared)
	t.Setenv("PATH", "")

	for _, url := range []string{repo.Dir, "file://" + bare, shared} {
		c, req := newCache(t, Options{}), Request{URL: url, AllowLocal: true}
		wantFiles(t, wantRevision(t, c, req, head), tree{"a/b": "2"})
		wantFiles(t, wantRevision(t, c, at(req, "v1.0.0"), tagged), files)
		wantRevision(t, c, at(req, middle), middle)
		wantFailure(t, c, Request{URL: url, Ref: head}, "local path, which is not allowed")
	}
	wantFailure(t, newCache(t, Options{}), Request{URL: t.TempDir(), AllowLocal: true}, "no Git repository at this path")
}
