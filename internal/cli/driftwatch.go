package cli

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/view"
)

// A storm of drift is read in batches, not sorted again for each report.
const watchPace = 100 * time.Millisecond

// driftWatcher prints each episode when it appears, and again whenever it changes.
type driftWatcher struct {
	*driftOptions
	*session
	printed map[string]string // each episode as it was last seen; nil before the first reading
	gaps    []string
	lost    bool
	rows    driftRows
	table   view.Table
}

func (s *session) follow(ctx context.Context, namespace string) (*timeline.Feed, error) {
	cluster, err := kube.Connect(s.rest)
	if err != nil {
		return nil, err
	}
	feed := timeline.Follow(ctx, cluster.Dynamic, namespace)
	return feed, s.explain(feed.Read().Err)
}

func (o *driftOptions) printAsItHappens(ctx context.Context, s *session, namespace string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	feed, err := s.follow(ctx, namespace)
	if err != nil {
		return err
	}
	w := driftWatcher{driftOptions: o, session: s, table: view.Table{Width: s.out.width}}
	for s.out.err == nil && ctx.Err() == nil {
		if err := w.show(feed.Read()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-feed.Changed:
			time.Sleep(watchPace)
		}
	}
	return nil
}

func (w *driftWatcher) show(reading timeline.Reading) error {
	w.out.now = time.Now()
	chosen, first := reading.Select(w.filter), w.printed == nil
	w.noteChanges(chosen, reading.Err)
	fresh := w.unprinted(reading.Entries, chosen.Entries)
	if first {
		fresh = withinLimit(fresh, w.limitFor(w.session))
	}
	slices.Reverse(fresh)
	if w.format.isData() {
		return w.printRecords(fresh)
	}
	if w.inFull() {
		for _, entry := range fresh {
			printEpisode(w.out, entry, chosen)
			w.out.write("\n")
		}
		return nil
	}
	w.printRows(fresh, chosen, first)
	return nil
}

// noteChanges tells of a lost connection and of new gaps, because silence would read as "no drift".
func (w *driftWatcher) noteChanges(chosen timeline.Snapshot, err error) {
	switch {
	case err != nil && !w.lost:
		w.notes.line("syncd: the watch is down, and is being retried: %v", w.explain(err))
	case err == nil && w.lost:
		w.notes.line("syncd: the watch is up again")
	}
	w.lost = err != nil
	if w.printed != nil {
		chosen.Entries = nil // the counts of what was cut change with every episode
	}
	gaps := chosen.Gaps()
	noteGaps(w.notes, slices.DeleteFunc(slices.Clone(gaps), func(gap string) bool { return slices.Contains(w.gaps, gap) }))
	w.gaps = gaps
}

// unprinted follows an episode that was chosen once to its end, so that --open also shows the repair.
func (w *driftWatcher) unprinted(all, chosen []timeline.Entry) []timeline.Entry {
	keyOf := func(entry timeline.Entry) string { return entry.Sync + " " + entry.Object.ID() + " " + entry.ID }
	current := make(map[string]string, len(chosen))
	for _, entry := range chosen {
		current[keyOf(entry)] = ""
	}
	var fresh []timeline.Entry
	for _, entry := range all {
		key := keyOf(entry)
		if _, isChosen := current[key]; !isChosen && w.printed[key] == "" {
			continue
		}
		data, _ := json.Marshal(entry.Episode) // it came from JSON
		if current[key] = string(data); w.printed[key] != current[key] {
			fresh = append(fresh, entry)
		}
	}
	w.printed = current
	return fresh
}

func (w *driftWatcher) printRecords(entries []timeline.Entry) error {
	for _, entry := range entries {
		text, err := view.JSON(entry.Record(), "")
		if w.format.chosen == "yaml" {
			text, err = view.YAML(entry.Record())
			text = "---\n" + text
		}
		if err != nil {
			return err
		}
		w.out.write(text)
	}
	return nil
}

func (w *driftWatcher) printRows(entries []timeline.Entry, chosen timeline.Snapshot, first bool) {
	var rows [][]view.Cell
	if first {
		w.rows = newDriftRows(w.out, chosen)
		rows = append(rows, w.rows.heading())
		// Typical widths, so that later rows line up with the heading.
		w.table.Format(w.rows.columns([]view.Cell{
			{Text: time.TimeOnly}, {Text: "Contested ×10"}, {Text: "platform"}, {Text: "Deployment default/frontend"}, {Text: "alice (kubectl-patch)"}, {},
		}))
	}
	w.rows.snapshot = chosen
	for _, entry := range entries {
		at, layout := entry.LastActive().Local(), time.TimeOnly
		if at.Format(time.DateOnly) != w.out.now.Format(time.DateOnly) {
			layout = "Jan 02 15:04"
		}
		rows = append(rows, w.rows.row(entry, at.Format(layout)))
	}
	w.out.write(w.table.Format(rows...))
}
