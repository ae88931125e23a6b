package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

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

func TestC6_AKeepMarkerCountsEvenIfItWasNeverApplied(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", ""), "canary.yaml": canaryFile})
	w.pushBad(files{"c.yaml": configMap(`name: c, annotations: {syncd.dev/prune: "false"}`, "") + "typo: true\n"}, "ApplyFailed")
	w.push(nil, "c.yaml")
	w.becomes("cm/c", `metadata.annotations["syncd.dev/owner"]`, "null")
}

func TestA14_ARefusedRecreationIsNotOfferedForApproval(t *testing.T) {
	w := newWorld(t)
	crd := strings.Replace(widgetCRD(""), "example.com}", `example.com, annotations: {syncd.dev/recreate: "true"}}`, 1)
	w.run(files{"crd.yaml": crd})
	w.create("widget", "test", widget("name: w, annotations: {helm.sh/resource-policy: keep}", ""))
	status := w.pushBad(files{"crd.yaml": strings.Replace(crd, "Namespaced", "Cluster", 1)}, "ApplyFailed", "cannot be re-created because it holds Widget NS/w")
	if status.Prune.WaitingCount != 0 {
		t.Errorf("it waits for approval: %+v", status.Prune)
	}
}

func TestB9_ARevertWinsOverAWriteThatIsUnderWay(t *testing.T) {
	w := newWorld(t)
	entered, release := make(chan struct{}), make(chan struct{})
	enter, letGo := sync.OnceFunc(func() { close(entered) }), sync.OnceFunc(func() { close(release) })
	defer letGo()
	w.admit(func(request *admissionv1.AdmissionRequest) string {
		if strings.Contains(string(request.Object.Raw), `"a":"bad"`) {
			enter()
			<-release
		}
		return ""
	})
	w.run(files{"c.yaml": configMap("name: c", "a: good"), "canary.yaml": canaryFile})
	w.commit(files{"c.yaml": configMap("name: c", "a: bad")})
	w.poke("app")
	<-entered
	w.commit(files{"c.yaml": configMap("name: c", "a: good")})
	w.refresh("app")
	letGo()
	w.applied("app")
	w.noDrift()
	w.is("cm/c", "data.a", `"good"`)
}
