//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestAReleaseSyncsRepairsAndPrunesAndItsRemovalLeavesTheWorkloads(t *testing.T) {
	r := newRelease(t, "shop")
	commit := r.repo.Commit(files{
		"web.yaml": web("1"), "sale.yaml": configMap("sale", "red", 0),
		"overlay/kustomization.yaml": "resources: [settings.yaml]\n", "overlay/settings.yaml": configMap("settings", "blue", 0),
	})
	r.deploy()
	r.awaitReady(commit)
	r.want(r.apps, webPods, "{.items[*].status.phase}", "Running")
	r.wantNoDrift()
	pods := r.get(r.apps, webPods, uids)

	t.Log("an edit and a deletion are repaired and reported")
	r.kubectl("patch", "configmap/settings", "-n", r.apps, "-p", `{"data":{"colour":"green"}}`)
	r.kubectl("delete", "configmap/sale", "-n", r.apps, "--wait=false")
	r.awaitDrift("ConfigMap/settings Modified Repaired")
	r.awaitDrift("ConfigMap/sale Deleted Repaired")
	r.want(r.apps, "configmap/settings", colour, "blue")
	r.want(r.apps, "configmap/sale", colour, "red")

	t.Log("a removed file is pruned")
	r.repo.Commit(nil, "sale.yaml")
	r.await(r.apps, "configmap/sale", uid, "")

	t.Log("after an upgrade, a new pod syncs and the report is still there")
	old := r.agents()[0]
	r.deploy("--set", "log.level=debug,repo.prune.onDelete=true")
	r.await(r.home, "pod/"+old, uid, "")
	r.awaitReady(r.repo.Commit(files{"overlay/settings.yaml": configMap("settings", "pink", 0)}))
	r.want(r.apps, "configmap/settings", colour, "pink")
	r.awaitDrift("ConfigMap/settings Modified Repaired")

	t.Log("uninstalling prunes nothing and does not hang, even with prune.onDelete")
	if r.get(r.home, "sync/syncd", "{.metadata.finalizers}") == "" {
		t.Fatal("a Sync with prune.onDelete has no finalizer")
	}
	r.helm("uninstall", "syncd", "-n", r.home, "--wait", "--timeout=1m")
	r.await(r.home, "pods", uids, "")
	r.want(r.home, "sync/syncd", "{.metadata.name}{.metadata.deletionTimestamp}", "syncd")
	r.want(r.apps, webPods, "{.items[*].metadata.uid} {.items[*].status.phase}{.items[*].metadata.deletionTimestamp}", pods+" Running")
	r.want(r.apps, "configmap/settings", colour, "pink")
}

func TestOutdatedCRDsAreUpgradedBeforeASyncIsWritten(t *testing.T) {
	r := newRelease(t, "crds")
	// With no agent running, only the chart's hook can mend the CRD.
	deploy := func(timeout string, flags ...string) {
		r.deploy(append(flags, "--set", "replicas=0,repo.timeout="+timeout)...)
	}
	outdate := func() {
		r.kubectl("patch", "crd/syncs.syncd.dev", "--type=json", "-p", `[
			{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/timeout"},
			{"op": "replace", "path": "/metadata/annotations/syncd.dev~1schema-revision", "value": "0"}]`)
	}

	deploy("6m")
	if hooks := r.helm("get", "hooks", "syncd", "-n", r.home); strings.TrimSpace(hooks) != "" {
		t.Fatalf("the CRDs were current, but the release has hooks:\n%s", hooks)
	}

	outdate()
	deploy("7m")
	r.want(r.home, "sync/syncd", "{.spec.timeout}", "7m")
	r.want(r.home, "clusterrole/syncd-"+r.home+"-crds", uid, "")

	t.Log("and so are the CRDs that an earlier release left behind")
	r.helm("uninstall", "syncd", "-n", r.home, "--wait")
	outdate()
	deploy("8m", "--skip-crds")
	r.want(r.home, "sync/syncd", "{.spec.timeout}", "8m")
}

func TestAHelmReleaseIsTakenOverWithTheSamePods(t *testing.T) {
	t.Parallel()
	r := newRelease(t, "takeover")
	commit := r.repo.Commit(files{
		"Chart.yaml":              "apiVersion: v2\nname: web\nversion: 1.0.0\n",
		".helmignore":             ".git\n",
		"values.yaml":             "version: unset\n",
		"templates/web.yaml":      web("{{ .Release.Name }}-{{ .Values.version }}"),
		"templates/settings.yaml": configMap("settings", "blue", 0) + "binaryData: {old: eA==}\n",
	})
	r.helm("install", "front", r.repo.Dir, "-n", r.apps, "--set", "version=one", "--wait")
	const workload = "deployments,replicasets,pods"
	before := r.get(r.apps, workload, uids)

	r.deploy("--set", "repo.render.helm.releaseName=front,repo.render.helm.values.version=one")
	r.awaitReady(commit)
	r.wantNoDrift()

	t.Log("a field that Helm wrote goes when Git drops it")
	r.awaitReady(r.repo.Commit(files{"templates/settings.yaml": configMap("settings", "blue", 0)}))
	r.want(r.apps, "configmap/settings", "{.binaryData}", "")
	r.want(r.apps, workload, uids, before)
}
