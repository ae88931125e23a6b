//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAMigrationRunsBeforeItsDeploymentAndAFailedOneHoldsIt(t *testing.T) {
	t.Parallel()
	const preSync = "argocd.argoproj.io/hook: PreSync"
	r, gate := newRelease(t, "migration"), newGate(t)
	commit := r.repo.Commit(files{"web.yaml": web("1"), "migrate.yaml": job(preSync, "get", gate.url)})
	r.deploy()
	migration := gate.awaitPod()
	r.want(r.apps, "deployment/web", uid, "")
	close(migration)
	r.awaitReady(commit)

	broken := r.repo.Commit(files{"web.yaml": web("2"), "migrate.yaml": job(preSync, "exit", "1")})
	r.await(r.home, "sync/syncd", "{.status.revision} "+condition("Synced", "status"), broken+" False")
	r.awaitMention("{.status.errors}", "migrate")
	r.want(r.apps, "deployment/web", version, "1")

	r.awaitReady(r.repo.Commit(files{"migrate.yaml": job(preSync, "exit", "0")}))
	r.want(r.apps, "deployment/web", version, "2")
	r.wantNoDrift()
}

func TestADaemonSetsHealthFollowsItsPod(t *testing.T) {
	t.Parallel()
	r, gate := newRelease(t, "daemons"), newGate(t)
	commit := r.repo.Commit(files{"logs.yaml": fmt.Sprintf(`apiVersion: apps/v1
kind: DaemonSet
metadata: {name: shipper}
spec:
  selector: {matchLabels: {app: shipper}}
  template:
    metadata: {labels: {app: shipper}}
    spec:
      initContainers: [{name: wait, image: "local.test/idle:1", args: [get, %q]}]
      containers: [{name: shipper, image: "local.test/idle:1"}]
`, gate.url)})
	r.deploy()
	for _, again := range []bool{true, false} {
		pod := gate.awaitPod()
		r.await(r.home, "sync/syncd", condition("Synced", "status")+" "+condition("Healthy", "status"), "True False")
		r.awaitMention("{.status.unhealthy}", "shipper")
		close(pod)
		r.awaitReady(commit)
		if again {
			r.kubectl("delete", "pods", "--all", "-n", r.apps, "--wait=false")
		}
	}
}

func TestDeletingTheLeaderInMidSyncLosesNothing(t *testing.T) {
	t.Parallel()
	r, gate := newRelease(t, "failover"), newGate(t)
	first := r.repo.Commit(files{"web.yaml": web("1"), "sale.yaml": configMap("sale", "red", 0)})
	r.deploy("--set", "replicas=2")
	r.awaitReady(first)
	leader, _ := r.roles()
	pods := r.get(r.apps, webPods, uids)

	commit := r.repo.Commit(files{
		"early.yaml":   configMap("early", "blue", 0),
		"migrate.yaml": job(`syncd.dev/wave: "1"`, "get", gate.url),
		"late.yaml":    configMap("late", "blue", 2),
	}, "sale.yaml")
	migration := gate.awaitPod()
	const begun = "configmap/early job/migrate"
	before := r.get(r.apps, begun, uids)
	r.want(r.apps, "configmap/late configmap/sale", "{..metadata.name}", "sale")
	r.kubectl("delete", "pod", leader, "-n", r.home)
	close(migration)

	r.awaitReady(commit)
	r.want(r.apps, "configmap/late", colour, "blue")
	r.await(r.apps, "configmap/sale", uid, "")
	r.want(r.apps, begun, uids, before)
	r.want(r.apps, webPods, uids, pods)
	r.wantNoDrift()

	t.Log("the new leader knows what the old one created")
	r.repo.Commit(nil, "early.yaml")
	r.await(r.apps, "configmap/early", uid, "")
}

func TestTwoShardsSplitTheSyncsAndMergingThemLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRelease(t, "sharded")
	names := []string{"a", "b", "c", "d", "e", "f"}
	manifests, flags := files{}, []string{"--set", "repo.name=a,repo.path=a"}
	for i, name := range names {
		manifests[name+"/map.yaml"] = configMap(name, "blue", 0)
		if i > 0 {
			flags = append(flags, "--set", strings.ReplaceAll(fmt.Sprintf(
				"@.name=%[1]s,@.path=%[1]s,@.url=%s,@.defaultNamespace=%s,@.existingSecret=syncd-git-a", name, r.repo.URL, r.apps),
				"@", fmt.Sprintf("syncs[%d]", i-1)))
		}
	}
	r.repo.Commit(manifests)
	r.deploy(append(flags, "--set", "shards=2")...)
	r.kubectl("wait", "syncs", "--all", "-n", r.home, "--for=condition=Ready", "--timeout=2m")
	before := r.get(r.apps, "configmaps", uids)

	total := 0
	for _, pod := range r.agents() {
		served := strings.Count(r.kubectl("get", "--raw", "/api/v1/namespaces/"+r.home+"/pods/"+pod+":8080/proxy/metrics"), "\nsyncd_sync_ready{")
		if total += served; served == 0 {
			t.Errorf("%s serves no Sync", pod)
		}
	}
	if total != len(names) {
		t.Errorf("the shards together serve %d Syncs, want %d", total, len(names))
	}

	old := r.agents()
	r.deploy(append(flags, "--set", "shards=1")...)
	r.await(r.home, "pods "+strings.Join(old, " "), "{..metadata.name}", "")
	for _, name := range names {
		r.kubectl("patch", "configmap", name, "-n", r.apps, "-p", `{"data":{"colour":"green"}}`)
		r.await(r.apps, "configmap/"+name, colour, "blue")
	}
	r.want(r.apps, "configmaps", uids, before)
}
