package timeline

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/view"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Gaps says what the snapshot does not cover, one sentence for each gap.
func (s Snapshot) Gaps() []string {
	var gaps []string
	for _, sync := range s.Syncs {
		for _, gap := range s.SyncGaps(sync) {
			gaps = append(gaps, s.Name(kube.SyncID(sync))+": "+gap)
		}
	}
	cutEpisodes, cutFields := map[string]int{}, 0
	for _, entry := range s.Entries {
		cutFields += entry.DroppedFields
		if entry.DroppedEpisodes > 0 {
			cutEpisodes[entry.Sync+entry.Object.ID()] = entry.DroppedEpisodes
		}
	}
	total := 0
	for _, count := range cutEpisodes {
		total += count
	}
	if total > 0 {
		gaps = append(gaps, fmt.Sprintf("%s of %s, cut from the history", view.Count(total, "older episode"), view.Count(len(cutEpisodes), "object")))
	}
	if cutFields > 0 {
		gaps = append(gaps, view.Count(cutFields, "changed field")+", cut from episodes with too many")
	}
	return gaps
}

// Blind says why nothing is known of a Sync's drift now, or returns "".
func (s Snapshot) Blind(sync *v1alpha1.Sync) string {
	switch {
	case s.unserved(sync) != "":
		return "no agent is running for it"
	case sync.Status.Objects == 0 && sync.Status.AppliedRevision == "" && !meta.IsStatusConditionTrue(sync.Status.Conditions, v1alpha1.ConditionSynced):
		return "no commit has been rendered yet"
	}
	return ""
}

// Unreported counts the objects of a Sync that its status knows to differ and that no entry shows. Reports are written
// a moment after the status, and are cut when there are too many. The snapshot must not have been filtered.
func (s Snapshot) Unreported(sync *v1alpha1.Sync) int {
	if sync.Status.Drift.Open == 0 {
		return 0
	}
	return max(0, sync.Status.Drift.Open-s.Select(Filter{Sync: kube.SyncID(sync)}).Differing())
}

// SyncGaps says what the reports of one Sync do not cover.
func (s Snapshot) SyncGaps(sync *v1alpha1.Sync) []string {
	var gaps []string
	if why := s.Blind(sync); why != "" {
		gaps = append(gaps, "everything, because "+why)
	}
	for _, kind := range sync.Status.Drift.Unwatched {
		gaps = append(gaps, "the watch is down for "+kind)
	}
	if dropped := sync.Status.Drift.Dropped; dropped > 0 {
		gaps = append(gaps, view.Count(dropped, "report")+", cut because the store was full")
	}
	if sync.Spec.Drift.Added == v1alpha1.AddedIgnore {
		gaps = append(gaps, "ignores fields added by hand")
	}
	for _, rule := range sync.Spec.Drift.Ignore {
		gaps = append(gaps, "ignores "+describeRule(rule))
	}
	return gaps
}

func describeRule(rule v1alpha1.IgnoreRule) string {
	text := cmp.Or(strings.Join(rule.Paths, ", "), "fields")
	if len(rule.Managers) > 0 {
		text += " written by " + strings.Join(rule.Managers, " or ")
	}
	kind := cmp.Or(rule.Kind, "object")
	if rule.Name == "" {
		text += " on every " + kind
	} else {
		text += " on " + kind + " " + rule.Name
	}
	if rule.Group != "" {
		text += " of group " + rule.Group
	}
	if rule.Namespace != "" {
		text += " in " + rule.Namespace
	}
	return text
}

// Name shortens a Sync's ID to its name, where all Syncs share that namespace.
func (s Snapshot) Name(id string) string {
	namespace, name, _ := strings.Cut(id, "/")
	if len(s.Syncs) == 0 || s.Syncs[0].Namespace != namespace || s.Syncs[len(s.Syncs)-1].Namespace != namespace {
		return id
	}
	return name
}
