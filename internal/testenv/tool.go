package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Tool returns the path of a program. It looks in the repository's .tools, which
// holds what `make tools` found missing or too old, then on PATH, then in the
// folder that KUBEBUILDER_ASSETS names. K8S_VERSION picks a Kubernetes in .tools.
func Tool(name string) (string, error) {
	candidates := []string{name}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		candidates = append(candidates, filepath.Join(assets, name))
	}
	if root, err := RepoRoot(); err == nil {
		tools := filepath.Join(root, ".tools")
		candidates = slices.Insert(candidates, 0,
			filepath.Join(tools, "kubernetes-"+os.Getenv("K8S_VERSION"), "bin", name), filepath.Join(tools, "bin", name))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not on PATH, in KUBEBUILDER_ASSETS or in .tools/bin; run `make tools`", name)
}

// RepoRoot returns the nearest folder with a go.mod, from the working directory upwards.
func RepoRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if filepath.Dir(dir) == dir {
			return "", errors.New("the working directory is not inside the syncd repository")
		}
		dir = filepath.Dir(dir)
	}
}
