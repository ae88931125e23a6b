package agent_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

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

func (w *world) openDrift(want int) {
	w.Helper()
	w.status("app", fmt.Sprint(want, " objects have open drift"), func(status v1alpha1.SyncStatus) bool { return status.Drift.Open == want })
}
