package engine

import (
	"reflect"

	"github.com/syncd-dev/syncd/internal/view"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Phase is how far a commit has come.
type Phase int

// The phases. A Waiting commit goes on by itself once the wait is over, and so does a Failed one once its cause is gone.
const (
	Applying Phase = iota + 1
	Waiting
	Applied
	Failed
)

// Reasons that other packages act on.
const (
	ReasonRenderFailed = "RenderFailed"
	ReasonSuspended    = "Suspended"
	// ReasonClusterError is a failure before the commit's objects were entered into the inventory.
	ReasonClusterError = "ClusterError"
	reasonApplyFailed  = "ApplyFailed"
)

// Progress is the result of the newest pass over a commit. Its text is redacted.
type Progress struct {
	Commit          *Commit
	Phase           Phase
	Reason, Message string
	Objects         int
	// Failures holds the first ones, each with its file and line.
	Failures    []string
	HooksNotRun []string
	Prune       v1alpha1.PruneStatus
	// Pruning says that deletions are under way, which need nobody's help. Pruned says that none is left.
	Pruning, Pruned bool
	WaitsForPods    bool
	// Attempts counts the failed passes in a row.
	Attempts int
}

func (e *Engine) publish(progress Progress) {
	e.mu.Lock()
	old := e.summary.progress
	e.summary.progress = progress
	e.mu.Unlock()
	sameCommit := old.Commit == progress.Commit
	if old.Commit, progress.Commit = nil, nil; !sameCommit || !reflect.DeepEqual(old, progress) {
		e.config.OnChange()
	}
}

// announce says that a commit is under way. Later passes leave their predecessor's word until they have their own.
func (p *pass) announce(objects int) {
	if p.passes == 1 {
		p.engine.publish(Progress{
			Commit: p.commit, Phase: Applying, Reason: "Applying", Message: "applying " + view.Count(objects, "object"),
			Objects: p.progress.Objects, HooksNotRun: p.progress.HooksNotRun, Prune: p.engine.lastPrune(),
		})
	}
}
