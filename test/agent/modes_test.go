package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/internal/testenv"
)

func TestReportModeAppliesCommitsAndLeavesDrift(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git"), "d.yaml": configMap("name: d", "a: git, b: git"), "e.yaml": configMap("name: e", ""), "canary.yaml": canaryFile}, "mode: Report")
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.patch("cm/d", "first", "{data: {a: hand}}")
	w.episode("d", "Open", "by=first")
	w.patch("cm/d", "second", "{data: {b: hand}}")
	w.episode("d", "Open", "by=second")
	w.delete("cm/e")
	w.episode("e", "Open", "Deleted")
	w.openDrift(3)
	if _, status := w.syncd("drift", "--exit-code"); status != 1 {
		t.Errorf("exit status %d with open drift", status)
	}

	since := w.requests()
	w.patch("cm/d", "operator", "{metadata: {annotations: {unrelated: x}}}")
	w.settle()
	if requests := since(w.toObjects); len(requests) > 0 {
		t.Errorf("the same pair was asked about twice: %v", requests)
	}
	w.restart()
	w.push(files{"c.yaml": configMap("name: c", "a: newer")})
	w.episode("c", "Resolved", "count=1")
	w.is("cm/c", "data.a", `"newer"`)
	w.is("cm/d", "data", `{"a":"hand","b":"hand"}`)
	w.is("cm/e", "kind", "gone")

	w.patch("cm/d", "first", "{data: {a: git}}")
	w.episode("d", "Resolved", "count=1 by=first")
	w.configure("app", "{mode: Repair}")
	w.episode("d", "Repaired", "count=1 by=second")
	w.episode("e", "Repaired", "count=1")
	w.openDrift(0)
}

func TestObserveComparesAndWritesNothing(t *testing.T) {
	for name, verbs := range map[string]string{"with dry runs": "get, list, watch, patch", "with read rights alone": "get, list, watch"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.kubectlWith(rewritten["crd.yaml"], "create", "-f", "-")
			w.kubectl("wait", "--for=condition=Established", "crd/widgets.NS.example.com")
			declared := files{"missing.yaml": configMap("name: missing", "")}
			var all string
			for file, content := range rewritten {
				declared[file], all = content, all+"\n---\n"+content
			}
			w.kubectlWith(all, "apply", "-f", "-")
			w.grant(w.agentNS, "observer", "", `"*"`, verbs)
			since := w.requests()
			w.commit(declared)
			w.declare("app", "mode: Observe\nserviceAccountName: observer")
			w.start()
			w.condition("app", "Synced", "Observed")
			w.episode("missing", "Open", "Missing")
			w.openDrift(1)

			w.kubectl("set", "image", "deploy/web", "web=web:debug")
			w.kubectl("set", "env", "deploy/web", "DEBUG=1")
			w.episode("web", "Open", "DEBUG")
			episode := w.episode("web", "Open", "by=kubectl-set", `live="web:debug"`)
			if len(episode.Fields) != 1 || episode.Unconfirmed == strings.Contains(verbs, "patch") {
				t.Errorf("the episode is %+v", episode)
			}
			w.delete("cm/c")
			w.episode("c", "Open", "Deleted")

			w.commit(files{"late.yaml": configMap("name: late", "a: git")}, "missing.yaml")
			w.create("cm", "argocd-controller", configMap("name: late", "a: git"))
			w.refresh("app")
			w.episode("missing", "Resolved")
			w.patch("cm/late", "kubectl-edit", "{data: {a: hand}}")
			w.episode("late", "Open", `live="hand"`)
			writes := since(func(request testenv.Request) bool {
				return request.IsWrite() && (w.toObjects(request) && request.Resource != "subjectaccessreviews" || request.Resource == "secrets")
			})
			if len(writes) > 0 || strings.Contains(w.get("deploy/web", "metadata"), "syncd") {
				t.Errorf("Observe wrote: %v", writes)
			}
		})
	}
}

func TestAHoldPausesOneObjectUntilItEnds(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git"), "canary.yaml": canaryFile})
	w.mustSyncd("hold", "cm/c", "-n", "NS", "--for", "1h", "--reason", "incident 7")
	w.episode("c", "Held", "incident 7")
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.episode("c", "Held", "incident 7", `live="hand"`)
	w.commit(files{"c.yaml": configMap("name: c", "a: git, b: new")})
	w.restart()
	w.condition("app", "Synced", "Held", "c.yaml:2", "incident 7")
	w.settle()
	w.is("cm/c", "data", `{"a":"hand"}`)
	since := w.requests()
	w.mustSyncd("release", "cm/c", "-n", "NS")
	w.becomes("cm/c", "data", `{"a":"git","b":"new"}`)
	if writes := since(func(request testenv.Request) bool { return request.IsWrite() && w.toObjects(request) }); len(writes) != 1 {
		t.Errorf("want one write, of the newest manifest: %v", writes)
	}

	w.mustSyncd("hold", "cm/c", "-n", "NS", "--for", "1h", "--reason", "to be kept")
	w.patch("cm/c", "kubectl-edit", "{data: {b: kept}}")
	w.episode("c", "Held", `live="kept"`)
	w.push(files{"c.yaml": configMap("name: c", "a: git, b: kept")})
	w.episode("c", "Resolved", `live="kept"`)
	w.mustSyncd("release", "cm/c", "-n", "NS")

	// The cap binds a hold that was written around the command line, too.
	w.configure("app", "{drift: {maxHold: 5s}}")
	now := time.Now().UTC()
	w.patch("sync/NS-syncd/app", "test", fmt.Sprintf(`{metadata: {annotations: {syncd.dev/holds: '[{"object": {"kind": "ConfigMap", "namespace": "NS", "name": "c"},
		"reason": "for ever", "since": %q, "until": %q}]'}}}`, now.Format(time.RFC3339), now.AddDate(1, 0, 0).Format(time.RFC3339)))
	w.settle()
	w.patch("cm/c", "kubectl-edit", "{data: {a: again}}")
	if episode := w.episode("c", "Repaired", `live="again"`); episode.RepairedAt.Sub(now) < 4*time.Second {
		t.Errorf("repaired at %v, under a hold since %v", episode.RepairedAt, now)
	}
}

func TestSuspendStopsWritesButNotReports(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", "a: git"), "old.yaml": configMap("name: old", "")})
	w.mustSyncd("suspend", "--all")
	w.condition("app", "Synced", "Suspended")
	w.commit(files{"new.yaml": configMap("name: new", "")}, "old.yaml")
	w.restart()
	w.patch("cm/c", "kubectl-edit", "{data: {a: hand}}")
	w.episode("c", "Open", "suspended")
	w.is("cm/c", "data.a", `"hand"`)
	w.is("cm/new", "kind", "gone")
	w.exists("cm/old")

	w.mustSyncd("resume", "app")
	w.applied("app")
	w.episode("c", "Repaired", "count=1")
	w.exists("cm/new")
	w.goes("cm/old")
}
