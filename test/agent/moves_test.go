package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

// declared is the manifest of a Sync of the repository, in the agent's namespace.
func (w *world) declared(metadata, path, rest string) string {
	return manifest("syncd.dev/v1alpha1", "Sync", "namespace: NS-syncd, "+metadata,
		fmt.Sprintf("spec: {source: {url: %q, path: %s}, defaultNamespace: NS, %s}", w.repo.URL, path, rest))
}

func TestC5_AMoveWithATypoDeletesNothing(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"other/also.yaml": configMap("name: also", "")})
	w.declare("other", "source: {path: other}")
	w.run(files{"app/x.yaml": configMap("name: x", ""), "app/canary.yaml": canaryFile}, "source: {path: app}")
	uid := w.uid("cm/x")
	w.push(files{"other/x.yaml": strings.Replace(configMap("name: x", ""), "v1", "core/v1", 1)}, "app/x.yaml")
	w.contains("the reason", w.waiting("app", 1), "may have moved to Sync NS-syncd/other")
	w.push(files{"other/x.yaml": configMap("name: x", "")})
	w.applied("other")
	w.is("cm/x", "metadata.uid", uid)
}

func TestC5_AnObjectMovesToASyncThatTheSameCommitMakes(t *testing.T) {
	w := newWorld(t)
	w.run(files{"root/one.yaml": w.declared("name: one", "one", ""), "one/x.yaml": configMap("name: x", ""), "one/canary.yaml": canaryFile}, "source: {path: root}")
	w.appears("cm/x")
	uid := w.uid("cm/x")
	w.commit(files{"two/x.yaml": configMap("name: x", "a: moved"),
		"root/two.yaml": job("name: gate", "", "j") + w.declared(`name: two, annotations: {syncd.dev/wave: "1"}`, "two", "")}, "one/x.yaml")
	w.poke("app")
	w.condition("app", "Synced", "WaitingForHealth")
	w.applied("one")
	w.settle()
	w.endJob("gate", "Succeeded")
	w.becomes("cm/x", "data.a", `"moved"`)
	w.is("cm/x", "metadata.uid", uid)
}

func TestC5_RenamingASyncThatPrunesOnDeleteKeepsItsObjects(t *testing.T) {
	w := newWorld(t)
	release := make(chan struct{})
	letGo := sync.OnceFunc(func() { close(release) })
	slow := gittest.New(t, gittest.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			<-release
			next.ServeHTTP(response, request)
		})
	}})
	defer letGo()
	slow.Commit(files{"x.yaml": configMap("name: x", "a: renamed")})
	w.run(files{"x.yaml": configMap("name: x", "")}, "prune: {onDelete: true}")
	uid := w.uid("cm/x")
	w.declare("new", fmt.Sprintf("source: {url: %q}\ntakeOverFrom: [app]", slow.URL))
	w.delete("sync/NS-syncd/app")
	w.condition("app", "Synced", "Deleting")
	letGo()
	w.goes("sync/NS-syncd/app")
	w.becomes("cm/x", "data.a", `"renamed"`)
	w.is("cm/x", "metadata.uid", uid)
}

func TestC5_ATenantThatMayOnlyReadCannotStopAPrune(t *testing.T) {
	w := newTenant(t)
	w.grant("NS", "default", "NS-syncd", "configmaps", "get")
	revoked := configMap("name: revoked, namespace: NS-syncd", "")
	w.commit(files{"platform/x.yaml": revoked, "platform/canary.yaml": canaryFile, "tenant/x.yaml": revoked})
	w.declare("app", "source: {path: platform}")
	w.applied("app")
	w.declare("NS/app", "source: {path: tenant}")
	w.condition("NS/app", "Synced", "ApplyFailed", "belongs to Sync")
	w.push(nil, "platform/x.yaml")
	w.goes("cm/NS-syncd/revoked")
}

func TestC5_AnObjectMovesBetweenSyncsInOneCommit(t *testing.T) {
	const owner = `metadata.annotations["syncd.dev/owner"]`
	for _, first := range []string{"app", "other"} {
		t.Run(first+" hears first", func(t *testing.T) {
			w := newWorld(t)
			stay := files{"app/stay.yaml": configMap("name: stay", ""), "other/also.yaml": configMap("name: also", "")}
			w.commit(stay)
			w.declare("other", "source: {path: other}")
			w.run(files{"app/x.yaml": configMap("name: x", "a: old"), "other/y.yaml": configMap("name: \"y\"", "")}, "source: {path: app}")
			w.applied("other")
			uids := w.uid("cm/x") + w.uid("cm/y")
			w.commit(files{"other/x.yaml": configMap("name: x", "a: new"), "app/y.yaml": configMap("name: \"y\"", "")}, "app/x.yaml", "other/y.yaml")
			w.poke(first)
			w.applied("app")
			w.applied("other")
			w.is("cm/x", owner, `"NS-syncd/other:/ConfigMap:NS/x"`)
			w.is("cm/x", "data.a", `"new"`)
			w.commit(files{"app/x.yaml": configMap("name: x", "a: back")}, "other/x.yaml")
			w.poke(first)
			w.becomes("cm/x", "data.a", `"back"`)
			if uids != w.uid("cm/x")+w.uid("cm/y") {
				t.Error("an object was made again")
			}
			if reports := w.reports(w.agentNS); len(reports) > 0 {
				t.Errorf("the move was reported as drift: %s", describe(reports[0].Episodes[0]))
			}
		})
	}
}

func TestC5_APruneWaitsForASyncThatCannotRenderTheCommit(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"other/also.yaml": configMap("name: also", ""), "app/unrelated.yaml": configMap("name: unrelated", "")})
	w.declare("other", "source: {path: other}")
	w.run(files{"app/x.yaml": configMap("name: x", ""), "app/canary.yaml": canaryFile}, "source: {path: app}")
	uid := w.uid("cm/x")
	w.push(files{"other/x.yaml": configMap("name: x", ""), "other/broken.yaml": "a: ["}, "app/x.yaml")
	w.contains("the reason", w.waiting("app", 1), "may have moved to Sync NS-syncd/other")

	w.push(nil, "app/unrelated.yaml") // this commit leaves the broken Sync's files alone
	w.goes("cm/unrelated")
	w.push(nil, "other/broken.yaml")
	w.applied("other")
	w.waiting("app", 0)
	w.is("cm/x", "metadata.uid", uid)
}

func TestC5_ADoubleClaimIsAnErrorUnlessItIsATakeOver(t *testing.T) {
	w := newWorld(t)
	w.run(files{"app/x.yaml": configMap("name: x", "a: first"), "app/canary.yaml": canaryFile, "other/x.yaml": configMap("name: x", "a: second")}, "source: {path: app}")
	uid := w.uid("cm/x")
	w.declare("other", "source: {path: other}")
	w.condition("other", "Synced", "ApplyFailed", "other/x.yaml:2", "belongs to Sync NS-syncd/app", "takeOverFrom")
	w.noDrift()
	w.is("cm/x", "data.a", `"first"`)

	w.configure("other", "{takeOverFrom: [app]}")
	w.applied("other")
	w.condition("app", "Synced", "ApplyFailed", "belongs to Sync NS-syncd/other")
	w.push(nil, "app/x.yaml")
	w.noDrift()
	w.is("cm/x", "data.a", `"second"`)
	w.is("cm/x", "metadata.uid", uid)
}
