package agent_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// syncs takes a Sync as NAME, in the agent's namespace, or as NAMESPACE/NAME.
func (w *world) syncs(id string) (kube.Resource[v1alpha1.Sync], string) {
	if namespace, name, found := strings.Cut(w.fill(id), "/"); found {
		return kube.Syncs(w.admin.Dynamic, namespace), name
	}
	return kube.Syncs(w.admin.Dynamic, w.agentNS), id
}

// declare creates a Sync of the repository that polls only when it is told to. Each spec is YAML on top of that.
func (w *world) declare(id string, specs ...string) {
	w.Helper()
	syncs, name := w.syncs(id)
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SyncSpec{
		Source: v1alpha1.Source{URL: w.repo.URL, Interval: &metav1.Duration{Duration: 1000 * time.Hour}}, DefaultNamespace: w.ns,
	}}
	for _, spec := range specs {
		w.must(yaml.UnmarshalStrict([]byte(w.fill(spec)), &sync.Spec))
	}
	_, err := syncs.Create(w.Context(), sync)
	w.must(err)
}

// configure merges YAML into a Sync's spec.
func (w *world) configure(id, spec string) {
	w.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: " + w.fill(spec)))
	w.must(err)
	syncs, name := w.syncs(id)
	_, err = syncs.Patch(w.Context(), name, "test", patch)
	w.must(err)
}

func (w *world) sync(id string) *v1alpha1.Sync {
	w.Helper()
	syncs, name := w.syncs(id)
	sync, err := syncs.Get(w.Context(), name)
	w.must(err)
	return sync
}

func (w *world) poke(id string) {
	w.Helper()
	syncs, name := w.syncs(id)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}}}`, v1alpha1.RefreshAnnotation, time.Now().UnixNano())
	_, err := syncs.Dynamic.Patch(w.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "test"})
	w.must(err)
}

// refresh returns once the agent has polled and answered.
func (w *world) refresh(id string) {
	w.Helper()
	w.poke(id)
	w.status(id, "an answer", func(v1alpha1.SyncStatus) bool { return true })
}

// status waits for a status that answers the Sync's current spec and refresh, and satisfies a test.
func (w *world) status(id, what string, satisfies func(v1alpha1.SyncStatus) bool) (status v1alpha1.SyncStatus) {
	w.Helper()
	w.eventually("Sync "+id+": "+what, func() error {
		sync := w.sync(id)
		if status = sync.Status; status.ObservedGeneration == sync.Generation && status.LastRefresh == sync.Annotations[v1alpha1.RefreshAnnotation] && satisfies(status) {
			return nil
		}
		text, _ := yaml.Marshal(status)
		return fmt.Errorf("the status is\n%s", text)
	})
	return status
}

func conditionOf(status v1alpha1.SyncStatus, name string) metav1.Condition {
	if found := meta.FindStatusCondition(status.Conditions, name); found != nil {
		return *found
	}
	return metav1.Condition{}
}

func (w *world) applied(id string) v1alpha1.SyncStatus {
	w.Helper()
	return w.status(id, "the commit is applied", func(status v1alpha1.SyncStatus) bool {
		return status.AppliedRevision == w.head && conditionOf(status, "Synced").Status == metav1.ConditionTrue
	})
}

// condition waits for a condition's reason, with a message or errors that hold some text.
func (w *world) condition(id, name, reason string, parts ...string) v1alpha1.SyncStatus {
	w.Helper()
	return w.status(id, fmt.Sprintf("%s is %s, saying %q", name, reason, parts), func(status v1alpha1.SyncStatus) bool {
		found := conditionOf(status, name)
		return found.Reason == reason && lacking("", found.Message+strings.Join(status.Errors, "\n"), w.fillAll(parts)...) == nil
	})
}

// pushBad commits, and waits for the Sync "app" to fail.
func (w *world) pushBad(changed files, reason string, parts ...string) v1alpha1.SyncStatus {
	w.Helper()
	w.commit(changed)
	w.poke("app")
	status := w.condition("app", "Synced", reason, parts...)
	if conditionOf(status, "Synced").Status != metav1.ConditionFalse || status.Revision != w.head || status.AppliedRevision == w.head {
		w.Fatalf("a failed commit must be tried, and neither applied nor Synced: %+v", status)
	}
	return status
}

// waiting waits until exactly some number of deletions wait for approval, and returns their reasons.
func (w *world) waiting(id string, count int) string {
	w.Helper()
	status := w.status(id, fmt.Sprint(count, " deletions wait"), func(status v1alpha1.SyncStatus) bool { return status.Prune.WaitingCount == count })
	return fmt.Sprint(status.Prune.Waiting)
}

func (w *world) blocked(parts ...string) {
	w.Helper()
	w.status("app", fmt.Sprintf("a deletion is blocked, saying %q", parts), func(status v1alpha1.SyncStatus) bool {
		return lacking("", fmt.Sprint(status.Prune.Blocked), w.fillAll(parts)...) == nil
	})
}

func (w *world) reports(namespace string) []*v1alpha1.DriftReport {
	w.Helper()
	reports, err := kube.Reports(w.admin.Dynamic, namespace).List(w.Context(), metav1.ListOptions{})
	w.must(err)
	return reports
}

// episode waits for an episode of an object in some state, whose one-line form holds some text.
func (w *world) episode(name string, state v1alpha1.DriftState, parts ...string) (found v1alpha1.Episode) {
	w.Helper()
	w.eventually(fmt.Sprintf("a %s episode of %s with %q", state, name, parts), func() error {
		var all []string
		for _, report := range append(w.reports(w.agentNS), w.reports(w.ns)...) {
			for _, episode := range report.Episodes {
				line := describe(episode)
				if report.Object.Name == w.fill(name) && episode.State == state && lacking("", line, w.fillAll(parts)...) == nil {
					found = episode
					return nil
				}
				all = append(all, report.Object.Name+": "+line)
			}
		}
		return fmt.Errorf("the episodes are\n%s", strings.Join(all, "\n"))
	})
	return found
}

func describe(episode v1alpha1.Episode) string {
	line := fmt.Sprintf("%s %s count=%d by=%s %s", episode.State, episode.Type, episode.Count, episode.By, episode.Message)
	for _, field := range episode.Fields {
		line += fmt.Sprintf(" | %s %s git=%s live=%s", field.Path, field.Change, string(field.Git), string(field.Live))
	}
	return line
}

const canaryFile = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: canary}\ndata: {key: git}\n"

// settle edits the canary, which the repository must hold, and waits for its episode. Whatever the agent would have
// done about earlier events has then had its turn.
func (w *world) settle() {
	w.Helper()
	value := fmt.Sprint(time.Now().UnixNano())
	w.patch("cm/canary", "test", `{data: {key: "`+value+`"}}`)
	w.eventually("the canary's episode", func() error {
		text, _ := json.Marshal(w.reports(w.agentNS))
		return lacking("the reports", string(text), value)
	})
}

// noDrift checks that nothing but the canary has a report.
func (w *world) noDrift() {
	w.Helper()
	w.settle()
	for _, report := range w.reports(w.agentNS) {
		if report.Object.Name != "canary" {
			w.Errorf("false drift of %v: %s", report.Object, describe(report.Episodes[0]))
		}
	}
}

// requests returns a function that lists what the agent has asked since, watches and the canary aside.
func (w *world) requests() func(keep func(testenv.Request) bool) []testenv.Request {
	w.Helper()
	before, err := cluster.Requests()
	w.must(err)
	return func(keep func(testenv.Request) bool) []testenv.Request {
		after, err := cluster.Requests()
		w.must(err)
		return slices.DeleteFunc(slices.Clone(after[len(before):]), func(request testenv.Request) bool {
			return request.UserAgent != "syncd/"+w.ns || request.Verb == "watch" || request.Name == "canary" || !keep(request)
		})
	}
}

func anyRequest(testenv.Request) bool { return true }

// toObjects chooses the requests that concern one managed object.
func (w *world) toObjects(request testenv.Request) bool {
	return request.Resource != "" && request.Namespace != w.agentNS && request.Verb != "list" &&
		(request.Verb != "get" || request.Resource != "customresourcedefinitions" && request.Resource != "namespaces")
}

// quietAfterRestart checks that a restart over a synced cluster asks about no object and reports nothing.
func (w *world) quietAfterRestart() {
	w.Helper()
	w.noDrift()
	since := w.requests()
	w.restart()
	w.noDrift()
	if requests := since(w.toObjects); len(requests) > 0 {
		w.Errorf("a restart made requests about objects: %v", requests)
	}
}
