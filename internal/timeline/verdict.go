package timeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncd-dev/syncd/internal/view"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Tally counts the entries by state, as in "3 episodes: 1 open, 2 repaired".
func (s Snapshot) Tally() string {
	counts := map[v1alpha1.DriftState]int{}
	for _, entry := range s.Entries {
		counts[entry.State]++
	}
	var parts []string
	for _, state := range States {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], strings.ToLower(string(state))))
		}
	}
	return view.Count(len(s.Entries), "episode") + ": " + strings.Join(parts, ", ")
}

// MayHideDrift reports whether a Sync has drift now, and has had to cut reports.
func (s Snapshot) MayHideDrift() bool {
	return slices.ContainsFunc(s.Syncs, func(sync *v1alpha1.Sync) bool { return sync.Status.Drift.Dropped > 0 && sync.Status.Drift.Open > 0 })
}

// Verdict answers the first question: does anything differ from Git now?
func (s Snapshot) Verdict() (string, Tone) {
	objects := map[string]bool{}
	for _, entry := range s.Entries {
		if entry.Differs() {
			objects[entry.Object.ID()] = true
		}
	}
	verdict := fmt.Sprintf("%d objects differ from Git", len(objects))
	switch {
	case len(objects) == 0 && s.MayHideDrift():
		return "No open drift among the reports that were kept", Waiting
	case len(objects) == 0:
		return "No open drift", Good
	case len(objects) == 1:
		verdict = "1 object differs from Git"
	}
	if s.MayHideDrift() {
		return "At least " + verdict, Bad
	}
	return verdict, Bad
}
