//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/internal/testenv"
)

func TestANamespacedInstallNeedsNoRightOnTheCluster(t *testing.T) {
	t.Parallel()
	r := newRelease(t, "team")
	r.run("./syncd", "install-crds")
	for _, namespace := range []string{r.home, r.apps} {
		r.kubectl("create", "rolebinding", "owner", "-n", namespace, "--clusterrole=cluster-admin", "--user=team-owner")
	}
	commit := r.repo.Commit(files{"web.yaml": web("1"), "settings.yaml": configMap("settings", "blue", 0), "sale.yaml": configMap("sale", "red", 0)})
	r.deploy("--kube-as-user=team-owner", "--skip-crds", "--set", "rbac.mode=namespaced,rbac.namespaces={"+r.apps+"}")
	r.awaitReady(commit)

	r.kubectl("patch", "configmap/settings", "-n", r.apps, "-p", `{"data":{"colour":"green"}}`)
	r.awaitDrift("ConfigMap/settings Modified Repaired")
	r.repo.Commit(nil, "sale.yaml")
	r.await(r.apps, "configmap/sale", uid, "")
	r.want(r.home, "sync/syncd", "{.status.drift.unwatched}", "")
	r.wantNoRefusalLogged()

	t.Log("an object outside the given namespaces is refused by name")
	r.repo.Commit(files{"stray.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: stray, namespace: default}\n"})
	r.awaitMention("{.status.errors}", "stray.yaml")
	r.want("default", "configmap/stray", uid, "")
}

func TestAReadOnlyInstallReportsDriftAndLeavesNoMark(t *testing.T) {
	t.Parallel()
	r := newRelease(t, "observed")
	admin.MustKubectl(t, configMap("settings", "blue", 0), "create", "-n", r.apps, "-f", "-")
	r.repo.Commit(files{"settings.yaml": configMap("settings", "blue", 0), "sale.yaml": configMap("sale", "red", 0)})
	r.deploy("--set", "rbac.mode=readOnly")
	r.awaitDrift("ConfigMap/sale Missing Open")

	edited := r.kubectl("patch", "configmap/settings", "-n", r.apps, "-p", `{"data":{"colour":"green"}}`, "-o", "jsonpath={.metadata.resourceVersion}")
	r.awaitDrift("ConfigMap/settings Modified Open")
	r.want(r.apps, "configmap/settings", "{.metadata.resourceVersion}{.metadata.labels}", edited)
	r.want(r.apps, "configmap/sale", uid, "")
	r.wantNoRefusalLogged()
}

// wantNoRefusalLogged catches a right that the agent needs and the chart's roles lack.
func (r *release) wantNoRefusalLogged() {
	r.Helper()
	if log := r.kubectl("logs", "deployment/syncd", "-n", r.home); strings.Contains(log, "forbidden") {
		r.Fatalf("the agent was refused something:\n%s", log)
	}
}

// awaitMention waits until a part of the Sync's status holds text.
func (r *release) awaitMention(path, text string) {
	r.Helper()
	testenv.Eventually(r, fmt.Sprintf("%s to mention %s", path, text), func() error {
		if got := r.get(r.home, "sync/syncd", path); !strings.Contains(got, text) {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}
