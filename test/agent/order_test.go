package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

func (w *world) jobRuns(since func(func(testenv.Request) bool) []testenv.Request, want int) {
	w.Helper()
	runs := since(func(request testenv.Request) bool {
		return request.Resource == "jobs" && request.Verb == "create" && request.Code == http.StatusCreated && !request.DryRun
	})
	if len(runs) != want {
		w.Fatalf("want %d Jobs to have run: %v", want, runs)
	}
}

func TestHealthNamesWhatIsStuck(t *testing.T) {
	w := newWorld(t)
	w.kubectlWith(manifest("storage.k8s.io/v1", "StorageClass", "name: NS", "provisioner: example.com/none\nvolumeBindingMode: WaitForFirstConsumer"), "create", "-f", "-")
	w.run(files{"all.yaml": deployment("", "", "") + service("type: LoadBalancer, ports: [{port: 80}]") + job("name: j", "", "j") + claim("name: lazy", "storageClassName: NS")})
	unhealthy := func(want string) {
		w.status("app", "unhealthy: "+want, func(status v1alpha1.SyncStatus) bool { return strings.Join(status.Unhealthy, "; ") == w.fill(want) })
	}
	unhealthy("Deployment NS/web: not all of its 1 pods are available; Job NS/j: it has not completed; Service NS/web: the load balancer has no address yet")
	w.contains("syncd status", w.mustSyncdOrDiffers("status", "app"), "no address yet")
	w.endJob("j", "Succeeded")
	w.patch("svc/web", "cloud", "{status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}", "status")
	unhealthy("Deployment NS/web: not all of its 1 pods are available")
	pod := w.kubectl("get", "pods", "-l", "app=web", "-o", "jsonpath={.items[0].metadata.name}")
	w.patch("pod/"+pod, "kubelet", `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, "status")
	w.condition("app", "Ready", "Applied")
}

func (w *world) mustSyncdOrDiffers(args ...string) string {
	w.Helper()
	out, status := w.syncd(args...)
	if status > 1 {
		w.Fatalf("syncd %v: exit status %d\n%s", args, status, out)
	}
	return out
}

func TestEachWaveWaitsForTheHealthOfTheOneBefore(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"canary.yaml": canaryFile, "all.yaml": job(`name: first, annotations: {argocd.argoproj.io/sync-wave: "1"}`, "", "j") +
		configMap(`name: second, annotations: {syncd.dev/wave: "2"}`, "")})
	w.declare("app")
	w.start()
	w.condition("app", "Synced", "WaitingForHealth", "wave 2 must wait for Job NS/first (all.yaml:2): it has not completed")
	w.settle()
	w.configure("app", "{timeout: 1s}")
	if status := w.condition("app", "Synced", "TimedOut", "Job NS/first"); status.AppliedRevision != "" {
		t.Error("a commit with a wave to go counts as applied")
	}
	w.is("cm/second", "kind", "gone")
	w.endJob("first", "Succeeded")
	w.applied("app")
	w.exists("cm/second")
	w.pushBad(files{"bad.yaml": configMap("name: bad, annotations: {syncd.dev/wave: soon}", "")}, "ApplyFailed", "bad.yaml:2", "whole number")
}

func TestDependsOnWaitsForReadinessAndNamesCycles(t *testing.T) {
	w := newWorld(t)
	w.commit(files{"platform/j.yaml": job("name: j", "", "j"), "app/c.yaml": configMap("name: c", "")})
	w.declare("app", "source: {path: app}\ndependsOn: [{name: platform}]")
	w.start()
	w.condition("app", "Synced", "WaitingForDependency", "platform, which does not exist")
	w.declare("platform", "source: {path: platform}\ndependsOn: [{name: app}]")
	w.condition("app", "Synced", "DependencyCycle", "app → platform → app")
	w.configure("platform", "{dependsOn: null}")
	w.applied("platform")
	w.condition("app", "Synced", "WaitingForDependency", "platform to be Ready")
	w.is("cm/c", "kind", "gone")
	w.endJob("j", "Succeeded")
	w.applied("app")
}

func TestAHookRunsOnceForAChangeAndAFailedOneStopsTheCommit(t *testing.T) {
	w := newWorld(t)
	release := func(version string) files {
		return files{"c.yaml": configMap("name: c", "version: "+version), "canary.yaml": canaryFile,
			"hooks.yaml": job("name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}", "ttlSecondsAfterFinished: 0", "migrate") +
				configMap("name: alarm, annotations: {argocd.argoproj.io/hook: SyncFail}", "") + configMap("name: never, annotations: {helm.sh/hook: pre-delete}", "")}
	}
	since := w.requests()
	w.commit(release("a"))
	w.declare("app")
	w.start()
	w.condition("app", "Synced", "RunningHook", "Job NS/migrate")
	w.is("cm/c", "kind", "gone")
	w.stop()
	w.endJob("migrate", "Succeeded") // its TTL must not hide the outcome from an agent that is down
	w.restart()
	w.contains("the hooks not run", fmt.Sprint(w.applied("app").HooksNotRun), "ConfigMap NS/never (pre-delete)")
	w.goes("job/migrate")
	w.restart()
	w.push(files{"README": "changes no object"})
	w.delete("cm/c")
	w.appears("cm/c")
	w.jobRuns(since, 1)
	w.is("cm/alarm", "kind", "gone")

	w.commit(release("b"))
	w.poke("app")
	w.endJob("migrate", "Failed")
	w.condition("app", "Synced", "HookFailed", "hooks.yaml:2: Job NS/migrate")
	w.appears("cm/alarm")
	w.restart()
	w.patch("cm/c", "test", "{data: {version: hand}}")
	w.becomes("cm/c", "data.version", `"a"`)
	w.goes("job/migrate")
	w.jobRuns(since, 2)

	w.commit(release("c"))
	w.poke("app")
	w.endJob("migrate", "Succeeded")
	w.applied("app")
	w.is("cm/c", "data.version", `"c"`)
	w.is("cm/never", "kind", "gone")
	w.jobRuns(since, 3)
}

func TestHelmHooksRunInHelmsOrder(t *testing.T) {
	w := newWorld(t)
	hook := func(name, events, weight string) string {
		return fmt.Sprintf(`name: %s, annotations: {helm.sh/hook: %q, helm.sh/hook-weight: %q, helm.sh/hook-delete-policy: "before-hook-creation, Hook-Succeeded"}`, name, events, weight)
	}
	chart := func(value string) files {
		return files{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": configMap("name: c", "a: "+value) +
			configMap(hook("z-early", "pre-install", "-5"), "") + configMap(hook("b", "pre-install,pre-upgrade", "0"), "") +
			manifest("v1", "ServiceAccount", hook("b", "pre-install,post-install", "0"), "") + configMap(hook("a-late", "post-install,post-upgrade", "1"), "")}
	}
	writes := func(since func(func(testenv.Request) bool) []testenv.Request, want string) {
		var got []string
		for _, request := range since(func(request testenv.Request) bool { return request.IsWrite() && w.toObjects(request) }) {
			got = append(got, request.Verb[:1]+":"+request.Resource[:1]+"/"+request.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the writes were\n%s, want\n%s", strings.Join(got, " "), want)
		}
	}
	since := w.requests()
	w.run(chart("old"))
	writes(since, "c:c/z-early c:s/b c:c/b d:c/b d:s/b d:c/z-early c:c/c c:s/b c:c/a-late d:c/a-late d:s/b")
	since = w.requests()
	w.push(chart("new"))
	writes(since, "c:c/b d:c/b p:c/c c:c/a-late d:c/a-late")
}

func TestAGeneratedHookRunsAfterHealthAndItsOldRunIsPruned(t *testing.T) {
	w := newWorld(t)
	release := func(version string) files {
		return files{"all.yaml": configMap("name: c", "version: "+version) + job("name: work", "", "j") +
			job("generateName: smoke-, annotations: {argocd.argoproj.io/hook: PostSync}", "", "smoke")}
	}
	hookName := func() string {
		message := conditionOf(w.condition("app", "Synced", "RunningHook"), "Synced").Message
		at := strings.Index(message, "smoke-")
		return message[at : at+len("smoke-123456")]
	}
	w.commit(release("a"))
	w.declare("app")
	w.start()
	w.condition("app", "Synced", "WaitingForHealth", "the PostSync hooks must wait for Job NS/work")
	w.endJob("work", "Succeeded")
	first := hookName()
	w.endJob(first, "Succeeded")
	w.applied("app")

	w.commit(release("b"))
	w.poke("app")
	w.endJob(hookName(), "Succeeded")
	w.applied("app")
	w.goes("job/" + first)
}

func TestSyncsDeclaredInGitBootstrapACluster(t *testing.T) {
	w := newWorld(t)
	w.run(files{"root/syncs.yaml": w.declared("name: app", "root", "") + w.declared("name: child", "child", "suspend: false"), "root/canary.yaml": canaryFile,
		"child/c.yaml": configMap("name: c", "")}, "source: {path: root}")
	w.appears("cm/c")
	w.condition("app", "Ready", "Applied")
	w.mustSyncd("suspend", "child")
	w.kubectl("annotate", "-n", w.agentNS, "sync/child", "syncd.dev/refresh=now")
	w.noDrift()
	w.is("sync/NS-syncd/child", "spec.suspend", "true")
	w.mustSyncd("resume", "child")

	w.push(files{"root/syncs.yaml": w.declared("name: child", "child", "suspend: true")})
	w.is("sync/NS-syncd/child", "spec.suspend", "true")
	w.exists("sync/NS-syncd/app") // it never prunes itself
}

func TestATakeOverRemovesWhatGitDroppedAndRunsNoHook(t *testing.T) {
	w := newWorld(t)
	web := deployment("", "", "")
	w.kubectlWith(web+configMap("name: c", "a: git, dropped: x")+configMap("name: tuned, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", "a: hand"),
		"apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-")
	w.patch("cm/c", "operator", "{data: {foreign: x}}")
	template := w.get("deploy/web", "spec.template")
	w.run(files{"all.yaml": web + configMap("name: c", "a: git") + configMap("name: tuned", "a: git") +
		configMap("name: skipped, annotations: {argocd.argoproj.io/hook: Skip}", "")})
	w.is("cm/c", "data", `{"a":"git","foreign":"x"}`)
	w.is("cm/tuned", "data.a", `"hand"`)
	w.is("cm/skipped", "kind", "gone")
	w.is("deploy/web", "spec.template", template)

	w.create("cm", "helm", configMap("name: released", "a: b"))
	w.commit(files{"release/all.yaml": configMap("name: released", "a: b") + job(`name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}`, "", "j")})
	w.configure("app", "{suspend: true}")
	w.declare("release", "source: {path: release}")
	w.applied("release")
	w.is("job/hook", "kind", "gone")
}

func TestAnObjectThatMovesToALaterWaveDoesNotWaitForItself(t *testing.T) {
	w := newWorld(t)
	w.run(files{"web.yaml": deployment("", "", "")})
	w.push(files{"web.yaml": strings.Replace(deployment("replicas: 0", "", ""), "name: web}", `name: web, annotations: {syncd.dev/wave: "1"}}`, 1)})
}

func TestAHeldObjectHoldsBackLaterWaves(t *testing.T) {
	w := newWorld(t)
	release := func(value string) files {
		return files{"all.yaml": configMap("name: first", "a: "+value) + configMap(`name: second, annotations: {syncd.dev/wave: "1"}`, "a: "+value)}
	}
	w.run(release("old"))
	w.mustSyncd("hold", "cm/first", "-n", "NS", "--for", "1h", "--reason", "incident")
	w.commit(release("new"))
	w.poke("app")
	w.condition("app", "Synced", "Held")
	w.is("cm/second", "data.a", `"old"`)
}

func TestARemovalWaitsForDependenciesToo(t *testing.T) {
	w := newWorld(t)
	w.run(files{"c.yaml": configMap("name: c", ""), "canary.yaml": canaryFile})
	w.configure("app", "{dependsOn: [{name: absent}]}")
	w.applied("app")
	w.commit(nil, "c.yaml")
	w.poke("app")
	w.condition("app", "Synced", "WaitingForDependency")
	w.exists("cm/c")
}

func TestAHookIsNotRunAgainForALateKindOrBecauseItVanished(t *testing.T) {
	w := newWorld(t)
	hook := func(image string) string {
		return job("name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}", "", image)
	}
	since := w.requests()
	w.commit(files{"hook.yaml": hook("first"), "w.yaml": widget("name: w", "")})
	w.declare("app")
	w.start()
	w.endJob("migrate", "Succeeded")
	w.condition("app", "Synced", "ApplyFailed", "install its CRD")
	w.create("crd", "operator", strings.Replace(widgetCRD(""), "Namespaced", "Cluster", 1))
	w.applied("app")
	w.jobRuns(since, 1)

	w.commit(files{"hook.yaml": hook("second")})
	w.poke("app")
	w.condition("app", "Synced", "RunningHook", "not completed")
	w.stop()
	w.delete("job/migrate")
	w.restart()
	w.condition("app", "Synced", "HookFailed", "deleted before it ended")
	w.jobRuns(since, 2)
}
