package engine

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/internal/report"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/apply"
	"github.com/syncd-dev/syncd/pkg/drift"
)

// outcome is what became of some drift.
type outcome struct {
	state   v1alpha1.DriftState
	message string
	// until is when a hold or a pause ends.
	until       time.Time
	unconfirmed bool
}

func outcomeOfRepair(err error) outcome {
	if err != nil {
		return outcome{state: v1alpha1.StateFailed, message: brief(err)}
	}
	return outcome{state: v1alpha1.StateRepaired}
}

func (e *Engine) finding(t *target, kind v1alpha1.DriftType, result outcome) report.Finding {
	now := metav1.NewMicroTime(time.Now())
	episode := v1alpha1.Episode{
		Origin: t.origin(), Generated: t.source.Generated, Revision: e.revisionOf(t), Type: kind, State: result.state,
		At: now, Unconfirmed: result.unconfirmed, Message: e.safe(result.message),
	}
	switch result.state {
	case v1alpha1.StateRepaired:
		episode.RepairedAt = &now
	case v1alpha1.StateHeld:
		episode.HeldUntil = &metav1.Time{Time: result.until}
	case v1alpha1.StateContested:
		episode.Message = "something keeps deleting it, so it is made again less and less often"
	}
	return report.Finding{Episode: episode}
}

// revisionOf is the newest commit that has a manifest.
func (e *Engine) revisionOf(t *target) string {
	d := e.declared.Load()
	if newest := d.byKey[t.key]; newest != nil && newest.hash == t.hash {
		return d.Revision
	}
	return e.Applied().Revision
}

// modified returns one finding for each write behind some changes.
func (e *Engine) modified(t *target, u *update, changes []apply.Change, sightings []drift.Sighting, result outcome) []report.Finding {
	var findings []report.Finding
	for _, edit := range drift.Edits(u.Plan, changes, sightings) {
		finding := e.finding(t, v1alpha1.DriftModified, result)
		finding.UID, finding.From, finding.Witnessed = u.live.UID, edit.From, edit.From != ""
		episode := &finding.Episode
		episode.By = edit.By
		episode.Fields = report.Fields(t.key, edit.Changes, e.secrets())
		if !edit.At.IsZero() {
			episode.At.Time = edit.At
		}
		if result.state == v1alpha1.StateContested {
			episode.Message = e.safe(contestedMessage(t, edit))
		}
		findings = append(findings, finding)
	}
	return findings
}

// contestedMessage ends with an ignore rule, in flow style so that it can be pasted at any indentation.
func contestedMessage(t *target, edit drift.Edit) string {
	paths := make([]string, len(edit.Changes))
	for i, change := range edit.Changes {
		paths[i] = change.Path.String()
	}
	quoted, _ := json.Marshal(paths) // strings always encode
	writer := edit.By
	if writer == "" {
		writer = "another writer"
	}
	return fmt.Sprintf("%s keeps changing it back, so it is repaired less and less often. To give way, add to spec.drift.ignore:\n"+
		"- {kind: %s, name: %q, paths: %s}", writer, t.key.Kind, t.key.Name, quoted)
}
