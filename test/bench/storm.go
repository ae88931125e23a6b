//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/test/internal/rig"
)

const stormEdits = 50

// storm deletes every object at once, and times hand edits while the reports of that are still being written.
func (b *bench) storm(ctx context.Context) (table, error) {
	apps := newApps(mainFolder, b.apps)
	objects := len(apps) * objectsPerApp
	t := table{title: fmt.Sprintf("%d objects deleted at once", objects), columns: []string{"syncd"}}
	err := b.onSyncedStage(ctx, "storm", apps, nil, func(ctx context.Context, d *syncd) error {
		var calm, busy figures
		var took float64
		s, edits := d.stage, min(stormEdits, len(apps))
		err := inTurn(
			func() error { return calm.timeRepairs(ctx, s, d, apps, edits) },
			d.freezeAndDeleteAll,
			func() (err error) { took, err = s.timeUntil(ctx, sighting{objects: 2 * objects}, d.thaw); return err },
			func() error { return busy.timeRepairs(ctx, s, d, apps, edits) },
			func() error { return s.checkStillReporting(ctx) },
		)
		t.add("All are back after", seconds, nil, took)
		t.add("Hand edit → repaired before, median", seconds, nil, medianRepair(&calm))
		t.add("The same while the reports are written", seconds, times(2, medianRepair(&calm), "before"), medianRepair(&busy))
		return err
	})
	return t, err
}

// freezeAndDeleteAll keeps the time that deleting takes out of the figures.
func (d *syncd) freezeAndDeleteAll() error {
	d.agent.Signal(syscall.SIGSTOP)
	_, err := d.stage.cluster.Kubectl("", "delete", strings.Join(appResources, ","), "--all-namespaces", "--selector", object.ManagedLabel, "--wait=false")
	return err
}

func (d *syncd) thaw() error {
	d.agent.Signal(syscall.SIGCONT)
	return nil
}

// checkStillReporting counts writes, because the number of reports stands still at their cap.
func (s *stage) checkStillReporting(ctx context.Context) error {
	const ownReports = 5 // more than the last edits leave to be written
	sent, err := s.requests(func() error { return rig.Sleep(ctx, time.Second) })
	sent = slices.DeleteFunc(sent, func(r testenv.Request) bool { return r.Resource != "driftreports" })
	if err == nil && len(sent) <= ownReports {
		return errors.New("the reports were written before the edits ended; give more -apps")
	}
	return err
}
