package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func TestTheImageRunsAsNonRootAndHoldsCARoots(t *testing.T) {
	out := filepath.Join(t.TempDir(), "image.tar")
	must(t, run("local.test/syncd:1", out, false, []string{program(t, "amd64")}))
	image, err := tarball.ImageFromPath(out, nil)
	must(t, err)
	config, err := image.ConfigFile()
	must(t, err)
	if config.Config.User != "65532:65532" {
		t.Errorf("user = %q, want 65532:65532", config.Config.User)
	}
	if got := string(read(t, image, config.Config.Entrypoint[0])); got != "amd64" {
		t.Errorf("the entrypoint holds %q, want the program", got)
	}
	roots := read(t, image, "/etc/ssl/certs/ca-certificates.crt")
	if n := bytes.Count(roots, []byte("BEGIN")); n < 50 || !x509.NewCertPool().AppendCertsFromPEM(roots) {
		t.Errorf("the image has %d CA roots, or they do not parse", n)
	}
}

func TestAPushServesEachArchitectureItsOwnProgram(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	ref := strings.TrimPrefix(server.URL, "http://") + "/syncd:1"
	must(t, run(ref, "", true, []string{program(t, "amd64"), program(t, "arm64")}))

	tag, err := name.NewTag(ref)
	must(t, err)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(t, err)
		if got := string(read(t, image, "/bin/syncd")); got != arch {
			t.Errorf("%s is served the program for %s", arch, got)
		}
	}
}

// program returns ARCH=PATH for a file that holds the architecture's name.
func program(t *testing.T, arch string) string {
	path := filepath.Join(t.TempDir(), "syncd")
	must(t, os.WriteFile(path, []byte(arch), 0o600))
	return arch + "=" + path
}

func read(t *testing.T, image v1.Image, path string) []byte {
	t.Helper()
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			t.Fatalf("the image has no %s", path)
		}
		must(t, err)
		if "/"+header.Name == path {
			data, err := io.ReadAll(archive)
			must(t, err)
			return data
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
