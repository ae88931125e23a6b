//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncd-dev/syncd/pkg/object"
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
		var early, late int
		s, edits := d.stage, min(stormEdits, len(apps))
		err := inTurn(
			func() error { return calm.timeRepairs(ctx, s, d, apps, edits) },
			d.freezeAndDeleteAll,
			func() (err error) { took, err = s.timeUntil(ctx, sighting{objects: 2 * objects}, d.thaw); return err },
			func() error { return busy.timeRepairs(ctx, s, d, apps, edits) },
			func() (err error) { early, err = d.countReports(ctx); return err },
			func() error { return s.awaitQuiet(ctx) },
			func() (err error) { late, err = d.countReports(ctx); return err },
		)
		if err == nil && late <= early {
			err = errors.New("the reports were written before the edits ended; give more -apps")
		}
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

func (d *syncd) countReports(ctx context.Context) (int, error) {
	reports, err := d.syncs.Reports.List(ctx, metav1.ListOptions{})
	return len(reports), err
}
