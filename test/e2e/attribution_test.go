//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// The API server keeps its connection to the pod that it first called, so no other test may make calls meanwhile.
func TestAttributionNamesTheUserWhicheverReplicaIsCalled(t *testing.T) {
	r := newRelease(t, "audited")
	commit := r.repo.Commit(files{"web.yaml": web("1"), "settings.yaml": configMap("settings", "blue", 0), "sale.yaml": configMap("sale", "red", 0)})
	r.deploy("--set", "replicas=2,attribution.enabled=true")
	r.awaitReady(commit)
	r.kubectl("create", "rolebinding", "editors", "-n", r.apps, "--clusterrole=edit", "--group=editors")
	webhook := "validatingwebhookconfiguration/syncd-" + r.home
	r.await("", webhook, "{.webhooks[0].failurePolicy}", "Ignore")

	t.Log("an upgrade leaves the webhook in place")
	generation := r.get("", webhook, "{.metadata.generation}")
	r.deploy("--reuse-values")
	r.want("", webhook, "{.metadata.generation}", generation)

	leader, standby := r.roles()
	r.sendCallsTo(standby, leader)
	r.editAs("via-standby")

	r.kubectl("cordon", "node") // So that no new replica competes for the Lease.
	defer r.kubectl("uncordon", "node")
	r.kubectl("delete", "pod", leader, "-n", r.home)
	r.awaitReady(r.repo.Commit(nil))
	r.editAs("via-leader")

	r.helm("uninstall", "syncd", "-n", r.home)
	r.want("", webhook, uid, "")
}

// editAs makes an edit, a scale and a deletion, each as a user of its own, and expects each name in the report.
func (r *release) editAs(prefix string) {
	r.Helper()
	as := func(role string, args ...string) string {
		user := prefix + "-" + role
		r.kubectl(append(args, "-n", r.apps, "--as="+user, "--as-group=editors")...)
		return user
	}
	r.awaitDrift("ConfigMap/settings Modified Repaired " + as("editor", "patch", "configmap/settings", "-p", `{"data":{"colour":"green"}}`))
	r.awaitDrift("Deployment/web Modified Repaired " + as("scaler", "scale", "deployment/web", "--replicas=2"))
	r.awaitDrift("ConfigMap/sale Deleted Repaired " + as("deleter", "delete", "configmap/sale", "--wait=false"))
}

// sendCallsTo takes the Service's endpoints over from their controller, and leaves only one pod ready. The other stays
// listed, because that is how the replicas find each other.
func (r *release) sendCallsTo(called, other string) {
	r.Helper()
	const slices = "endpointslices -l kubernetes.io/service-name=syncd-attribution"
	ip := func(pod string) string { return r.get(r.home, "pod/"+pod, "{.status.podIP}") }
	r.kubectl("patch", "service/syncd-attribution", "-n", r.home, "-p", `{"spec":{"selector":null}}`)
	r.kubectl("patch", "endpoints/syncd-attribution", "-n", r.home, "--type=merge", "-p", fmt.Sprintf(
		`{"subsets":[{"addresses":[{"ip":%q}],"notReadyAddresses":[{"ip":%q}],"ports":[{"name":"attribution","port":9443}]}]}`, ip(called), ip(other)))
	r.kubectl("delete", "endpointslices", "-n", r.home, "-l", "kubernetes.io/service-name=syncd-attribution,endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io")
	r.await(r.home, slices, "{..endpoints[?(@.conditions.ready==true)].addresses[0]}", ip(called))
}
