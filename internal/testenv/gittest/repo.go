package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Repo is a served repository with a work tree, at first on the branch main.
// A commit is visible to clients at once. Its methods are safe for concurrent use.
type Repo struct {
	// URL is the address to clone.
	URL string
	// Dir is the work tree. Whatever is put there goes into the next commit.
	Dir string
	// Server is the server that holds the repository.
	Server *Server

	mu sync.Mutex
}

// NewRepo creates an empty repository at <server URL>/<name>.git. The name may hold slashes.
func (s *Server) NewRepo(name string) (*Repo, error) {
	r := &Repo{URL: s.URL + "/" + name + ".git", Dir: filepath.Join(s.root, "work", name), Server: s}
	gitDir := filepath.Join(s.served(), name+".git")
	for _, dir := range []string{r.Dir, filepath.Dir(gitDir)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main", "--separate-git-dir=" + gitDir},
		{"config", "gc.auto", "0"},
		{"config", "maintenance.auto", "false"},
	} {
		if _, err := r.run(args...); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Commit deletes the files or folders in remove, writes files, commits the whole
// work tree, even if unchanged, and returns the full hash. A failure goes to
// Options.OnError.
func (r *Repo) Commit(files map[string]string, remove ...string) string {
	return r.must(r.TryCommit(files, remove...))
}

// Git runs git in the work tree and returns its trimmed output. A failure goes
// to Options.OnError.
func (r *Repo) Git(args ...string) string {
	return r.must(r.TryGit(args...))
}

// TryCommit is Commit with its error returned.
func (r *Repo) TryCommit(files map[string]string, remove ...string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.edit(files, remove); err != nil {
		return "", err
	}
	if _, err := r.run("add", "--all", "--force"); err != nil {
		return "", err
	}
	message := fmt.Sprintf("Write %d and remove %d", len(files), len(remove))
	if _, err := r.run("commit", "--quiet", "--allow-empty", "--message", message); err != nil {
		return "", err
	}
	return r.run("rev-parse", "HEAD")
}

// TryGit is Git with its error returned.
func (r *Repo) TryGit(args ...string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.run(args...)
}

func (r *Repo) edit(files map[string]string, remove []string) error {
	for _, name := range remove {
		path := filepath.Join(r.Dir, name)
		if _, err := os.Lstat(path); err != nil {
			return fmt.Errorf("nothing to remove: %w", err)
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) run(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(r.Server.git, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Server.environment(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}

func (r *Repo) must(out string, err error) string {
	if err != nil {
		r.Server.options.OnError(err)
	}
	return out
}
