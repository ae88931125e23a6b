//go:build linux

package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/test/internal/rig"
)

const churnRate = 10 // changes a second

// churn plays a controller that keeps rewriting a status, with no effect on health.
func (b *bench) churn(ctx context.Context) (table, error) {
	t := table{title: fmt.Sprintf("A status that changes %d times a second", churnRate), columns: []string{"syncd"}}
	apps := newApps(mainFolder, b.apps)
	err := b.onSyncedStage(ctx, "churn", apps, nil, func(ctx context.Context, d *syncd) error {
		idle, err := d.cpuShare(func() error { return rig.Sleep(ctx, b.rest) })
		if err != nil {
			return err
		}
		var busy float64
		sent, err := d.stage.requests(func() (err error) {
			busy, err = d.cpuShare(func() error { return d.stage.churnStatus(ctx, apps[0]) })
			return err
		})
		t.add("Requests", number, atMost(0), float64(len(sent)))
		t.add("Percent of a core at rest", number, nil, idle)
		t.add("Percent of a core meanwhile", number, atMost(2), busy)
		return err
	})
	return t, err
}

// cpuShare is the percentage of one core that the agent takes while work runs.
func (d *syncd) cpuShare(work func() error) (float64, error) {
	start, before := time.Now(), d.agent.CPU()
	err := work()
	return 100 * (d.agent.CPU() - before).Seconds() / time.Since(start).Seconds(), err
}

func (s *stage) churnStatus(ctx context.Context, a *app) error {
	pace := rate.NewLimiter(churnRate, 1)
	for i := range int(s.rest.Seconds() * churnRate) {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"status": {"collisionCount": %d}}`, i+1)
		if _, err := s.admin.AppsV1().Deployments(a.namespace()).Patch(ctx, a.name(), types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return err
		}
	}
	return nil
}
