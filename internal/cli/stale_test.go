package cli

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/timeline/timelinetest"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

const leaseYAML = `apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: agent, namespace: syncd-system}
spec: {holderIdentity: %q, leaseDurationSeconds: 15, renewTime: %q}`

func (f *fixture) lease(holder string, renewed time.Duration) {
	f.t.Helper()
	f.MustKubectl(f.t, fmt.Sprintf(leaseYAML, holder, time.Now().Add(renewed).UTC().Format(metav1.RFC3339Micro)), "apply", "-f", "-")
}

func TestNothingCallsAllWellWhileNoAgentRuns(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Status.Lease = "syncd-system/agent" })
	f.Report(shopSync, timelinetest.Web, timelinetest.Episode(v1alpha1.StateRepaired, 0, timelinetest.Image))
	stale := func() {
		t.Helper()
		f.run(1, "status --exit-code").says("Stale", "no agent is running", "kubectl get pods -n syncd-system")
		f.run(2, "drift --exit-code").says("not everything is being watched", "everything, because no agent is running", "cannot be checked")
	}
	t.Log("its Lease is gone, released or expired")
	stale()
	f.lease("", 0)
	stale()
	f.lease("pod", -time.Minute)
	stale()

	f.lease("pod", time.Hour)
	f.run(0, "drift --exit-code").says("No open drift.").omits("Not covered")
	watch := f.start("drift --watch")
	watch.soonSays("shop/web")
	f.lease("", 0)
	watch.soonSays("not covered", "no agent is running")
	watch.stop()
	watch.ends(0)

	t.Log("an agent whose clock is behind still renews")
	f.lease("pod", -time.Hour)
	status := f.start("status --exit-code")
	for len(status.status) == 0 {
		f.lease("pod", -time.Hour)
	}
	status.ends(0).says("Ready")

	t.Log("without the right to read the Lease, nothing is claimed")
	f.lease("", 0)
	f.asGuest("syncd-system", "list", "syncs")
	f.run(0, "status --exit-code")
}

func TestTheExitCodeCountsDriftThatIsNotReportedYet(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Status.Drift.Open = 1 })
	f.run(1, "drift --open --exit-code").says("1 drifted object with no report").omits("for the 12 objects")
	f.run(2, "drift cm/settings --exit-code").says("may be among the drifted objects").omits("has not drifted")
	watch := f.start("drift --watch")
	watch.soonSays("1 drifted object with no report")
	watch.stop()
	watch.ends(0)
	f.Sync(shopSync, failSync, func(sync *v1alpha1.Sync) {
		sync.Status.Objects, sync.Status.AppliedRevision, sync.Status.Drift.Open = 0, "", 0
	})
	f.run(2, "drift --open --exit-code").says("cannot be checked", "no commit has been rendered yet")
}
