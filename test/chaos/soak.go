//go:build linux

package main

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/syncd-dev/syncd/test/internal/rig"
)

const (
	minSoak     = time.Minute
	soakSamples = 120
)

// gauge is a figure that must stay flat: within a tenth of its early peak, plus a slack for noise.
type gauge struct {
	name    string
	slack   float64
	read    func() (float64, error)
	samples []float64
}

// growth compares the last quarter's median with the second quarter's peak. The first quarter is for warming up.
func (g *gauge) growth() (early, late float64, flat bool) {
	quarter := len(g.samples) / 4
	early = slices.Max(g.samples[quarter : 2*quarter])
	late = slices.Sorted(slices.Values(g.samples[len(g.samples)-quarter:]))[quarter/2]
	return early, late, late <= 1.1*early+g.slack
}

func (r *replica) gauges() []*gauge {
	metric := func(name string) func() (float64, error) {
		return func() (float64, error) { return r.agent.Load().Metric(name) }
	}
	return []*gauge{
		{name: "resident MiB", slack: 5, read: func() (float64, error) { return r.agent.Load().Resident(), nil }},
		{name: "goroutines", slack: 5, read: metric("go_goroutines")},
		{name: "watches", read: metric("syncd_watches")},
		{name: "cache MiB", slack: 1, read: func() (size float64, _ error) {
			eachFile(r.config.Cache, func(_ string, info fs.FileInfo) { size += float64(info.Size()) / rig.MiB })
			return size, nil
		}},
	}
}

// watchGrowth samples the agent until the function that it returns gives the verdict.
func (w *world) watchGrowth(ctx context.Context) (judge func()) {
	ctx, cancel := context.WithCancel(ctx)
	gauges, done := w.agents[0].gauges(), make(chan struct{})
	go func() {
		defer close(done)
		for rig.Sleep(ctx, w.soak/soakSamples) == nil {
			for _, g := range gauges {
				if value, err := g.read(); err == nil {
					g.samples = append(g.samples, value)
				}
			}
		}
	}()
	return func() {
		interrupted := ctx.Err() != nil
		cancel()
		<-done
		for i := 0; !interrupted && i < len(gauges); i++ {
			w.judgeGauge(gauges[i])
		}
	}
}

func (w *world) judgeGauge(g *gauge) {
	if len(g.samples) < soakSamples/2 {
		_, err := g.read()
		w.ledger.violate("%s could be read only %d times: %v", g.name, len(g.samples), err)
		return
	}
	early, late, flat := g.growth()
	w.logf("%s: at most %.1f in the second quarter, typically %.1f in the last", g.name, early, late)
	if !flat {
		w.ledger.violate("%s grew from %.1f to %.1f", g.name, early, late)
	}
}
