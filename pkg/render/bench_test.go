package render_test

import (
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
	"github.com/syncd-dev/syncd/pkg/render"
	"github.com/syncd-dev/syncd/pkg/source"
)

// app is five objects.
func app(number int, revision string) string {
	return strings.NewReplacer("web", fmt.Sprint("app-", number), "REVISION", revision).Replace(deployment + `---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}}
---
` + configMap("web") + `data: {revision: REVISION}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]}
`)
}

// commits returns a commit of apps from a real Git server, and one that changes the first app.
func commits(b *testing.B, pattern string, apps int) (before, after fs.FS) {
	repo, all := gittest.New(b), files{}
	for i := range apps {
		all[fmt.Sprintf(pattern, i%10, i)] = app(i, "one")
	}
	cache, err := source.NewCache(source.Options{Dir: b.TempDir()})
	check(b, err)
	commit := func(changes files) fs.FS {
		repo.Commit(changes)
		fetched, err := cache.Fetch(b.Context(), source.Request{URL: repo.URL, Ref: strings.TrimSpace(repo.Git("rev-parse", "HEAD"))})
		check(b, err)
		return fetched.FS
	}
	return commit(all), commit(files{fmt.Sprintf(pattern, 0, 0): app(0, "two")})
}

func benchmarkRender(b *testing.B, fsys fs.FS, previous *render.Result) (result *render.Result) {
	b.ReportAllocs()
	for b.Loop() {
		var err error
		result, err = shared.Render(b.Context(), fsys, render.Options{}, previous)
		check(b, err)
	}
	return result
}

func BenchmarkFirstRenderOf2000Objects(b *testing.B) {
	fsys, _ := commits(b, "%d/%d.yaml", 400)
	result := benchmarkRender(b, fsys, nil)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	second, err := shared.Render(b.Context(), fsys, render.Options{}, nil)
	check(b, err)
	b.ReportMetric((heap()-before)/2000, "held-B/object")
	b.ReportMetric(float64(len(strings.Join(bodies(second), "")))/2000, "JSON-B/object")
	runtime.KeepAlive([]any{result, second, fsys})
}

func BenchmarkOneFileCommitAmong20000Objects(b *testing.B) {
	for name, pattern := range map[string]string{"one folder": "%d-%d.yaml", "ten folders": "%d/%d.yaml"} {
		b.Run(name, func(b *testing.B) {
			before, after := commits(b, pattern, 4000)
			previous, err := shared.Render(b.Context(), before, render.Options{}, nil)
			check(b, err)
			benchmarkRender(b, after, previous)
		})
	}
}

func BenchmarkSmallKustomization(b *testing.B) {
	benchmarkRender(b, files{
		"kustomization.yaml": "namespace: a\nresources: [x.yaml]\npatches: [{path: patch.yaml}]",
		"patch.yaml":         "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app-0}, spec: {replicas: 2}}",
		"x.yaml":             app(0, "one") + "---\n" + app(1, "one"),
	}.snapshot(), nil)
}

func BenchmarkSmallChart(b *testing.B) {
	benchmarkRender(b, chart(files{"templates/x.yaml": app(0, "{{ .Release.Name }}") + "---\n" + app(1, "one")}).snapshot(), nil)
}
