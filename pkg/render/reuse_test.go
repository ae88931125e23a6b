package render_test

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"github.com/syncd-dev/syncd/pkg/render"
)

func TestACommitReadsOnlyWhatItChanged(t *testing.T) {
	repo := files{"a/x.yaml": configMap("a") + "---\n" + configMap("b"), "a/y.yaml": configMap("c"), "b/z.yaml": configMap("d")}
	before := mustRender(t, repo, render.Options{})
	commit := repo.with(files{"a/x.yaml": configMap("a") + "---\n" + configMap("b") + "data: {k: v}\n"}).snapshot()
	after, err := shared.Render(t.Context(), commit, render.Options{}, before)
	check(t, err)
	equal(t, commit.opened, []string{"a/x.yaml"})
	equal(t, samePointers(before, after), []string{"a", "c", "d"})
	equal(t, data(t, after, "b")["k"], "v")
	equal(t, after.Reused, false)
}

func samePointers(before, after *render.Result) (same []string) {
	for _, object := range after.Objects {
		if slices.Contains(before.Objects, object) {
			same = append(same, object.Name)
		}
	}
	return same
}

func TestARenderWithAPreviousResultEqualsAFreshOne(t *testing.T) {
	repo := files{
		"p/a.yaml": configMap("a"), "p/linked/l.yaml": "-> ../../shared/l.yaml", "shared/l.yaml": configMap("l"),
		"p/k/kustomization.yaml": "resources: [../../base]", "base/kustomization.yaml": "resources: [x.yaml]", "base/x.yaml": configMap("x"),
		"p/h/Chart.yaml": chartYAML("h"), "p/h/templates/t.yaml": configMap("{{ .Values.name }}"), "p/h/values.yaml": "name: t",
	}
	without := func(name string) files {
		smaller := repo.with(nil)
		delete(smaller, name)
		return smaller
	}
	same := render.Options{Path: "p"}
	for name, c := range map[string]struct {
		repo   files
		opts   render.Options
		reused bool
	}{
		"nothing":           {repo, same, true},
		"unrelated files":   {repo.with(files{"p/README.md": "x", "base/unlisted.yaml": "x", "p/k/notes.yaml": "x"}), same, true},
		"a removed file":    {without("p/a.yaml"), same, false},
		"a link's target":   {repo.with(files{"shared/l.yaml": configMap("m")}), same, false},
		"a base":            {repo.with(files{"base/x.yaml": configMap("z")}), same, false},
		"a new template":    {repo.with(files{"p/h/templates/u.yaml": configMap("u")}), same, false},
		"a new .helmignore": {repo.with(files{"p/h/.helmignore": "t.yaml"}), same, false},
		"no longer a build": {without("p/k/kustomization.yaml"), same, false},
		"exclude":           {repo, render.Options{Path: "p", Exclude: []string{"a.yaml"}}, false},
		"values":            {repo, render.Options{Path: "p", Helm: render.Helm{Values: []render.Values{{Data: []byte("name: v")}}}}, false},
		"the cluster":       {repo, render.Options{Path: "p", Cluster: newCluster(t)}, false},
	} {
		for kind, open := range map[string]func(files) fs.FS{
			"digests":    func(f files) fs.FS { return f.snapshot() },
			"no digests": func(f files) fs.FS { return f.snapshot().MapFS },
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				before, err := shared.Render(t.Context(), open(repo), same, nil)
				check(t, err)
				after, err := shared.Render(t.Context(), open(c.repo), c.opts, before)
				check(t, err)
				equal(t, bodies(after), bodies(mustRender(t, c.repo, c.opts)))
				equal(t, after.Reused, c.reused)
				if c.reused {
					equal(t, samePointers(before, after), names(before))
				}
			})
		}
	}
}

func TestConcurrentRendersKeepApart(t *testing.T) {
	var renders sync.WaitGroup
	for i := range 20 {
		renders.Go(func() {
			name := fmt.Sprint("app", i)
			repo := files{"k/kustomization.yaml": "resources: [x.yaml]", "k/x.yaml": configMap(name), "h/Chart.yaml": chartYAML("h"), "h/templates/x.yaml": secret(name)}
			if result, err := shared.Render(t.Context(), repo.snapshot(), render.Options{}, nil); err != nil || !slices.Equal(names(result), []string{name, name}) {
				t.Errorf("%s: %v, %v", name, result, err)
			}
		})
	}
	renders.Wait()
}
