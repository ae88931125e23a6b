package render_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/pkg/render"
)

func aliasBomb() string {
	text := configMap("a") + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestARefusalNamesItsLimit(t *testing.T) {
	three := configMap("a") + "---\n" + configMap("b") + "---\n" + configMap("c")
	for _, c := range []struct {
		limits  render.Limits
		content string
		want    string
	}{
		{render.Limits{FileSize: 100}, three, "larger than 100 bytes; split it, or raise --max-file-size"},
		{render.Limits{Objects: 2}, three, "--max-objects"},
		{render.Limits{TotalSize: 100}, three, "--max-repo-size"},
		{render.Limits{}, configMap("a") + "x: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "--max-depth"},
		{render.Limits{}, aliasBomb(), "--max-alias-expansion"},
		{render.Limits{}, configMap("a") + "s: &s " + strings.Repeat("x", 100_000) + "\nx: [" + strings.Repeat("*s,", 500) + "]", "--max-alias-expansion"},
		{render.Limits{}, configMap("a") + "x: &x [*x]", "contains itself"},
	} {
		renderer := shared
		if c.limits != (render.Limits{}) {
			renderer = render.New(render.Config{Limits: c.limits})
		}
		mustFailIn(t, renderer, files{"x.yaml": c.content}, render.Options{}, c.want)
		mustFailIn(t, renderer, files{"x.yaml": c.content, "kustomization.yaml": "resources: [x.yaml]"}, render.Options{}, c.want)
		mustFailIn(t, renderer, chart(files{"templates/x.yaml": c.content}), render.Options{}, c.want)
	}
	mustFail(t, files{"x.yaml": "[" + strings.Repeat("a,", 1<<20) + "]"}, render.Options{}, "--render-memory")
}

const endless = `{{ range until 9999 }}{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}{{ end }}`

var healthy = chart(files{"templates/x.yaml": configMap("a")})

func TestABuildThatHangsIsStopped(t *testing.T) {
	renderer := render.New(render.Config{Limits: render.Limits{Timeout: time.Second}})
	mustFailIn(t, renderer, chart(files{"templates/x.yaml": endless}), render.Options{}, "Chart.yaml: rendering took longer than 1s", "--render-timeout")
}

// A watchedCluster tells when a build has started.
type watchedCluster struct {
	*cluster
	started chan struct{}
}

func (c watchedCluster) Capabilities(ctx context.Context) (string, []string, error) {
	close(c.started)
	return c.cluster.Capabilities(ctx)
}

func TestOthersRenderWhileABuildHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	watched, done := watchedCluster{newCluster(t), make(chan struct{})}, make(chan error)
	go func() {
		_, err := shared.Render(ctx, chart(files{"templates/x.yaml": endless}).snapshot(), render.Options{Cluster: watched}, nil)
		done <- err
	}()
	<-watched.started
	equal(t, names(mustRender(t, healthy, render.Options{})), []string{"a"})
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled build gave %v", err)
	}
}

func TestABuildThatSwellsOrCrashesHurtsOnlyItself(t *testing.T) {
	renderer := render.New(render.Config{Limits: render.Limits{Memory: 288 << 20}})
	for _, c := range []struct {
		repo files
		want string
	}{
		{chart(files{"templates/x.yaml": `{{ $l := list }}{{ range until 500 }}{{ $l = append $l (repeat 1000000 "x") }}{{ end }}`}), "more than its 96 MiB of memory"},
		{chart(files{"templates/x.yaml": `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ print $d }}`}), "recursed without end"},
		{files{
			"kustomization.yaml": "namePrefix: b\nresources: [x.yaml]",
			"x.yaml":             "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, subjects: [alice]}",
		}, "kustomization.yaml: the build crashed"},
	} {
		mustFailIn(t, renderer, c.repo, render.Options{}, c.want)
	}
	result, err := renderer.Render(t.Context(), healthy.snapshot(), render.Options{}, nil)
	check(t, err)
	equal(t, names(result), []string{"a"})
}
