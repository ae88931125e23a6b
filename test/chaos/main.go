//go:build linux

// Command chaos runs the syncd binary in $SYNCD on a real control plane, through random commits, hand edits and faults.
//
// Throughout, the agent must delete nothing that is declared, foreign or waiting for approval, and change no password
// that a chart drew. Once the faults stop, the cluster must equal Git with nothing orphaned, no Job or hook may have run
// twice, and the report may name only what was done by hand. A soak keeps one process alive and also demands that its
// memory, goroutines, watches and disk stay flat.
//
// The seed and the flags fix every step and pause, so the command on the log's first line replays a run. What the
// agent is doing at each step is up to the scheduler. The exit status is 1 for a violation, and 2 on an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/syncd-dev/syncd/test/internal/rig"
)

type settings struct {
	binary, out, kinds string
	seed               uint64
	faults, replicas   int
	soak, settle       time.Duration
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	violations, err := run(ctx, parseFlags(), os.Stdout)
	stop()
	switch {
	case len(violations) > 0:
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func parseFlags() (s settings) {
	flag.Uint64Var(&s.seed, "seed", 0, "fixes the steps; 0 picks one")
	flag.IntVar(&s.faults, "faults", 50, "how many faults to inject")
	flag.StringVar(&s.kinds, "kinds", "", "the faults to choose from; by default all of "+strings.Join(faultNames(), ","))
	flag.IntVar(&s.replicas, "replicas", 2, "agents; more than one elect a leader")
	flag.DurationVar(&s.soak, "soak", 0, "instead of counting faults, run one agent for this long, under the faults that leave it and its cache in place")
	flag.DurationVar(&s.settle, "settle", 5*time.Minute, "how long the agent may take to recover once the faults stop")
	flag.StringVar(&s.out, "out", "", "the folder for the logs; by default a new temporary one")
	flag.Parse()
	if s.seed == 0 {
		s.seed = 1 + rand.Uint64N(1e9)
	}
	return s
}

// chosenFaults are those that the flags allow.
func (s settings) chosenFaults() ([]fault, error) {
	names := strings.FieldsFunc(s.kinds, func(r rune) bool { return r == ',' })
	for _, name := range names {
		if !slices.Contains(faultNames(), name) {
			return nil, fmt.Errorf("-kinds: there is no %q; choose from %s", name, strings.Join(faultNames(), ", "))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		return len(names) > 0 && !slices.Contains(names, f.name) || s.soak > 0 && f.resets
	})
	if len(chosen) == 0 {
		return nil, errors.New("-kinds: a soak uses none of these faults")
	}
	return chosen, nil
}

func (s *settings) complete() (err error) {
	if s.soak > 0 {
		s.replicas = 1
	}
	if s.replicas < 1 || s.faults < 1 || s.soak != 0 && s.soak < minSoak {
		return fmt.Errorf("-replicas and -faults must be above 0, and -soak at least %s", minSoak)
	}
	if s.binary, err = rig.Binary(); err != nil {
		return err
	}
	if s.out == "" {
		s.out, err = os.MkdirTemp("", "syncd-chaos-")
		return err
	}
	return os.MkdirAll(s.out, 0o755)
}

func run(ctx context.Context, s settings, console io.Writer) (violations []string, err error) {
	w, err := newWorld(ctx, s, console)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err = w.play(ctx); err != nil {
		w.logf("ERROR %v", err)
	}
	violations = w.ledger.found()
	w.logf("%d faults, %d commits, %d hand edits; judged %s; violations: %d; logs in %s",
		w.injected, w.commits, w.edits, w.ledger.tally(), len(violations), w.out)
	for _, violation := range violations {
		w.logf("  %s", violation)
	}
	return violations, err
}
