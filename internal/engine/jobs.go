package engine

import (
	"encoding/json"

	"github.com/syncd-dev/syncd/internal/health"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

var ttlPath = object.Fields("spec", "ttlSecondsAfterFinished")

func (t *target) isJob() bool { return t.key.Group == "batch" && t.key.Kind == "Job" }

// withoutTTL returns a Job that stays until its run has been recorded. With a TTL of 0 it could otherwise finish and
// vanish while the agent is down, and be run again.
func (t *target) withoutTTL() *target {
	if !t.expires {
		return t
	}
	lasting, source := *t, *t.source
	source.JSON, _ = json.Marshal(ttlPath.With(t.content(), nil)) // it was decoded from JSON
	lasting.source, lasting.expires = &source, false
	return &lasting
}

// restoreTTL lets the cluster delete a Job whose run is on record.
func (e *Engine) restoreTTL(t *target, current *live) error {
	return e.untilCurrent(t, current, func(current *live) error {
		if current == nil {
			return nil
		}
		u, err := e.plan(t, current, declaredFields)
		if err == nil {
			_, err = u.write()
		}
		return err
	})
}

func outcomeOf(cached *live) prune.Outcome {
	switch cached.health.State {
	case health.Completed:
		return prune.Succeeded
	case health.Failed:
		return prune.Failed
	default:
		return ""
	}
}

// noteOutcome remembers that a Job has finished, so that it is not made again once it is gone.
func (e *Engine) noteOutcome(t *target, last *live) {
	if outcome := outcomeOf(last); t.isJob() && outcome != "" {
		e.note(t.key, func(entry *prune.Entry) {
			if entry.UID == "" || entry.UID == last.UID {
				entry.Outcome = outcome
			}
		})
	}
}
