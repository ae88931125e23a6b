package source

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v: %s", program, args, err, &stderr)
	}
	return string(out)
}

// newSSHKey returns the private key's file, and the public key.
func newSSHKey(t *testing.T, passphrase string) (file, public string) {
	file = filepath.Join(t.TempDir(), "key")
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-C", "test", "-f", file)
	return file, string(must(os.ReadFile(file + ".pub")))
}

func TestAcceptsOnlyACommitSignedByAnSSHSigner(t *testing.T) {
	repo := gittest.New(t)
	file, public := newSSHKey(t, "")
	_, other := newSSHKey(t, "")
	repo.Git("config", "gpg.format", "ssh")
	repo.Git("config", "user.signingKey", file)
	testSignatures(t, repo, other, public, other+public, "# the team\nci@example.com "+public, `ci@example.com namespaces="git" `+public)

	limited := Request{URL: repo.URL, Signers: secret("k", `ci@example.com valid-before="20200101" `+public)}
	wantFailure(t, newCache(t, Options{}), limited, `signer "k" cannot be read`)
}

func TestAcceptsOnlyACommitSignedByAnOpenPGPSigner(t *testing.T) {
	home := must(os.MkdirTemp("", "gpg")) // A test's own folder is too long for the agent's socket.
	t.Cleanup(func() {
		run(t, "gpgconf", "--homedir", home, "--kill", "gpg-agent")
		_ = os.RemoveAll(home)
	})
	gpg := filepath.Join(home, "gpg")
	check(os.WriteFile(gpg, []byte("#!/bin/sh\nexec gpg --batch --homedir '"+home+"' \"$@\"\n"), 0o700))
	newKey := func(id string) string {
		run(t, gpg, "--passphrase", "", "--quick-generate-key", id, "ed25519", "sign")
		return run(t, gpg, "--armor", "--export", id)
	}
	public, other := newKey("ci@example.com"), newKey("other@example.com")
	repo := gittest.New(t)
	repo.Git("config", "gpg.program", gpg)
	repo.Git("config", "user.signingKey", "ci@example.com")
	testSignatures(t, repo, other, public, other+public, run(t, gpg, "--export", "ci@example.com"))
}

// testSignatures takes a key that did not sign, and ways to write the one that did.
func testSignatures(t *testing.T, repo *gittest.Repo, other string, forms ...string) {
	c := newCache(t, Options{})
	trusting := func(keys ...string) Request { return Request{URL: repo.URL, Signers: secret(keys...)} }
	wantRefused(t, c, trusting("k", forms[0]), repo.Commit(tree{"a": "1"}), "not signed")

	repo.Git("config", "commit.gpgSign", "true")
	signed := repo.Commit(tree{"a": "2"})
	for _, form := range forms {
		wantRevision(t, c, trusting("first", other, "second", form), signed)
	}
	wantRefused(t, c, trusting("k", other), signed, "not among the signers")
	wantRefused(t, c, trusting(), signed, "no signers")
	wantRefused(t, c, trusting("k", "not a key"), signed, `signer "k" cannot be read`)

	raw, file := repo.Git("cat-file", "commit", signed)+"\n", filepath.Join(t.TempDir(), "commit")
	for _, altered := range []string{
		strings.Replace(raw, repo.Git("rev-parse", "HEAD^{tree}"), repo.Git("rev-parse", "HEAD~^{tree}"), 1),
		strings.Replace(raw, "\ngpgsig ", "\nunknown header\ngpgsig ", 1),
	} {
		check(os.WriteFile(file, []byte(altered), 0o600))
		hash := repo.Git("hash-object", "-w", "-t", "commit", file)
		repo.Git("update-ref", "HEAD", hash)
		wantRefused(t, c, trusting("k", forms[0]), hash, "signature is not valid")
	}
}
