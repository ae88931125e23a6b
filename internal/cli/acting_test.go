package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/internal/timeline/timelinetest"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

// storeMarkedConfigMap stores a ConfigMap in the namespace shop, with the mark that a Sync puts on one of some name.
func (f *fixture) storeMarkedConfigMap(name, sync, markedName string) {
	f.Namespace("shop")
	mark := object.OwnerMark(sync, object.Key{Kind: "ConfigMap", Namespace: "shop", Name: markedName})
	f.MustKubectl(f.t, fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop, annotations: {%s: %q}}}",
		name, object.OwnerAnnotation, mark), "apply", "-f-")
}

func (f *fixture) expectHolds(sync string, want ...string) []v1alpha1.Hold {
	f.t.Helper()
	holds, err := f.Stored(sync).Holds(time.Now())
	var got []string
	for _, hold := range holds {
		got = append(got, object.Key(hold.Object).ID()+" "+hold.Reason)
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		f.t.Fatalf("the holds are %q (%v), want %q", got, err, want)
	}
	return holds
}

func (f *fixture) awaitAnnotation(name string) (value string) {
	f.t.Helper()
	testenv.Eventually(f.t, name, func() error {
		if value = f.Stored(shopSync).Annotations[name]; value == "" {
			return errors.New("it is not set")
		}
		return nil
	})
	return value
}

func TestHoldGoesToTheMarkedSyncAndReleaseEndsIt(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync)
	f.Sync("team/blog", func(sync *v1alpha1.Sync) {
		sync.Annotations = map[string]string{v1alpha1.HoldsAnnotation: `[{"object":{"kind":"Pod","name":"expired"},"since":"2020-01-01T00:00:00Z","until":"2020-01-01T01:00:00Z"}]`}
	})
	f.storeMarkedConfigMap("settings", "team/blog", "settings")
	f.run(0, "hold cm/settings -n shop --for 10m --reason first").says("held for 10m", "Sync team/blog", "syncd release configmap/settings -n shop")
	f.run(0, "hold configmaps shop/settings --for 1d --reason second")
	if hold := f.expectHolds("team/blog", "/ConfigMap:shop/settings second")[0]; hold.Until.Sub(hold.Since.Time) != 24*time.Hour {
		t.Errorf("the hold is %+v", hold)
	}
	stored := f.Stored("team/blog")
	if strings.Contains(stored.Annotations[v1alpha1.HoldsAnnotation], "expired") ||
		!slices.ContainsFunc(stored.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "syncd-cli" }) {
		t.Errorf("the expired hold is kept, or the field manager is wrong: %+v", stored.ObjectMeta)
	}
	f.run(0, "status -n team").says("Holds", "ConfigMap shop/settings", "second")
	f.run(2, "hold cm/settings -n shop --for 25h --reason r").says("over the cap of 24h", "spec.drift.maxHold")
	f.run(2, "hold cm/settings -n shop --for 1h --reason r --sync shop").says("belongs to Sync team/blog")
	f.run(2, "release cm/settings").says("pass -n shop")

	f.storeMarkedConfigMap("settings", shopSync, "settings") // handed over while it was held
	f.run(0, "release cm/settings -n shop").says("is released")
	if value, kept := f.Stored("team/blog").Annotations[v1alpha1.HoldsAnnotation]; kept {
		t.Errorf("the annotation is still %q", value)
	}
	f.run(0, "release cm/settings -n shop").says("is not held")
}

func TestHoldWithoutAMarkGoesByTheReportOrTheFlag(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	f.storeMarkedConfigMap("copy", shopSync, "settings")
	const hold = "hold --for 1h --reason r "
	f.run(2, hold+"cm/copy -n shop").says("bears no Sync's mark", "--sync")
	f.run(2, hold+"deploy/web").says("a report names Deployment shop/web: pass -n shop")
	f.run(2, hold+"gadget/x").says(`no kind "gadget"`)
	f.run(2, hold+"ns/absent --sync shpo").says(`no Sync "shpo"`)
	f.run(0, hold+"ns/absent -n shop --sync shop").says("it does not exist")
	f.run(0, hold+"widgetpolicies/w -n shop")
	f.asGuest("syncd-system", "get,list,patch", "syncs,driftreports")
	f.run(0, hold+"deploy/web -n shop")
	f.expectHolds(shopSync, "/Namespace:/absent r", "apps/Deployment:shop/web r", "example.com/WidgetPolicy:shop/w r")
	f.run(0, "release widgetpolicy/w -n shop").says("is released")

	f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Annotations[v1alpha1.HoldsAnnotation] = "oops" })
	f.run(2, hold+"deploy/web -n shop").says("is not a JSON array")
}

func TestHoldsAtTheSameTimeAreAllKept(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync)
	var runs []*invocation
	var want []string
	for i := range 8 {
		runs = append(runs, f.start(fmt.Sprintf("hold cm/shop/c%d --for 1h --reason r --sync %s", i, shopSync)))
		want = append(want, fmt.Sprintf("/ConfigMap:shop/c%d r", i))
	}
	for _, run := range runs {
		run.ends(0)
	}
	f.expectHolds(shopSync, want...)
}

func TestHoldWaitsForTheAgentOnRequest(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	run := f.start("hold deploy/shop/web --for 1h --reason r --wait")
	f.awaitAnnotation(v1alpha1.HoldsAnnotation)
	held := timelinetest.Episode(v1alpha1.StateHeld, 0)
	held.HeldUntil = &f.expectHolds(shopSync, "apps/Deployment:shop/web r")[0].Until
	f.Report(shopSync, timelinetest.Web, held)
	run.ends(0)
	f.run(2, "hold deploy/shop/web --for 2h --reason r --wait --timeout 50ms").says("the agent has not reported it")
}

// waitingPrunes makes the ConfigMaps c0, c1 and so on wait for approval.
func waitingPrunes(count int) func(*v1alpha1.Sync) {
	return func(sync *v1alpha1.Sync) {
		status := v1alpha1.PruneStatus{Digest: fmt.Sprint("set-of-", count), WaitingCount: count, WaitingKinds: map[string]int{"ConfigMap": count}}
		for i := range min(count, 25) {
			ref := v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint("c", i)}
			status.Waiting = append(status.Waiting, v1alpha1.PendingPrune{Object: ref, Reason: "most objects would go"})
		}
		sync.Status.Prune = status
	}
}

func (f *fixture) expectApproval(want string) {
	f.t.Helper()
	if got := f.Stored(shopSync).Annotations[v1alpha1.ApproveAnnotation]; got != want {
		f.t.Fatalf("the approval is %q, want %q", got, want)
	}
}

func TestApproveWithoutATerminalNeedsYes(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync)
	f.run(0, "approve shop --yes").says("No deletion waits")
	f.Sync(shopSync, waitingPrunes(30))
	f.in = strings.NewReader("y\n")
	f.run(2, "approve shop").says("30 ConfigMap", "most objects would go", "shop/c24", "and 5 more, which would be deleted too", "--yes --digest set-of-30")
	f.run(2, "approve shop --yes --digest set-of-2").says("nothing was approved")
	f.expectApproval("")
	f.run(0, "approve shop --yes --digest set-of-30").says("Approved the deletion of 30 objects")
	f.expectApproval("set-of-30")
}

func TestApproveListsTheWholeSetWhereTheUserMayReadIt(t *testing.T) {
	f := newFixture(t)
	const id = "syncd-system/large"
	f.Sync(id, waitingPrunes(30))
	stored, err := prune.Load(t.Context(), f.Client.Typed.CoreV1().Secrets("syncd-system"), id)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 30 {
		entry := prune.Entry{Key: object.Key{Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint("c", i)}}
		entry.Deletion.Waiting = "most objects would go"
		stored.Add(entry)
	}
	if err := stored.Save(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.run(2, "approve large").says("shop/c29").omits("not listed")
	f.Sync(id, waitingPrunes(31))
	f.run(2, "approve large").says("and 6 more", "no inventory with this set").omits("shop/c29")
	f.asGuest("syncd-system", "get,patch", "syncs")
	f.run(0, "approve large --yes").says("and 6 more", "the inventory cannot be read", "Approved")
}

func TestRefreshWaitsForTheAnswerToItsOwnRequest(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync)
	// refresh plays an agent that answers the request with an edit of the status.
	refresh := func(flags string, edit func(*v1alpha1.Sync)) *invocation {
		f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Annotations = nil })
		run := f.start("refresh shop --wait " + flags)
		request := f.awaitAnnotation(v1alpha1.RefreshAnnotation)
		f.Sync(shopSync, edit, func(sync *v1alpha1.Sync) { sync.Status.LastRefresh = request })
		return run
	}
	f.run(0, "refresh shop").says("Asked Sync syncd-system/shop")
	f.run(2, "refresh shop --wait --timeout 50ms").says("no agent has answered")
	refresh("", func(*v1alpha1.Sync) {}).ends(0).says("is at 4f1c9a7, applied")
	underWay := refresh("", func(sync *v1alpha1.Sync) { sync.Status.Conditions[0].Status = metav1.ConditionUnknown })
	f.Sync(shopSync, failSync)
	underWay.ends(1).says(brokenFile)
}

func TestSuspendAllStopsEveryNamespaceThatItMay(t *testing.T) {
	f := newFixture(t)
	ids := []string{shopSync, "syncd-system/infra", "team/blog"}
	for _, id := range ids {
		f.Sync(id)
	}
	expect := func(want ...bool) {
		t.Helper()
		for i, id := range ids {
			if f.Stored(id).Spec.Suspend != want[i] {
				t.Errorf("%s: suspend is not %v", id, want[i])
			}
		}
	}
	f.run(0, "suspend --all")
	expect(true, true, true)
	f.run(0, "resume --all -n team")
	expect(true, true, false)
	f.run(2, "resume absent shop").says("shop is resumed", `no Sync "absent"`)
	expect(false, true, false)
	f.asGuest("syncd-system", "list,patch", "syncs")
	f.run(0, "suspend --all").says("infra was suspended already", "covers only syncd-system")
	expect(true, true, false)
}
