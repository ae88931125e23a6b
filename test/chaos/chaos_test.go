//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// quickKinds leaves out the faults that have to outlast a lease or a restart of the control plane.
const quickKinds = "kill,429,500,lost-reply,expired,git-cut,cache-corrupt,cache-full"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAShortRunKeepsEveryInvariant(t *testing.T) {
	if os.Getenv("SYNCD") == "" {
		t.Setenv("SYNCD", filepath.Join(t.TempDir(), "syncd"))
		if out, err := exec.Command("go", "build", "-o", os.Getenv("SYNCD"), "../../cmd/syncd").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	w, err := newWorld(t.Context(), settings{seed: 1, faults: 8, kinds: quickKinds, replicas: 1, settle: 3 * time.Minute, out: t.TempDir()}, t.Output())
	must(t, err)
	defer w.close()
	if err := w.play(t.Context()); err != nil || len(w.ledger.found()) > 0 {
		t.Fatalf("error %v, violations %q; the agent's log ends:\n%s", err, w.ledger.found(), w.leader().agent.Load().LogTail())
	}
	if tally := w.ledger.tally(); strings.Contains(" "+tally, " 0 ") {
		t.Errorf("the run judged only %s", tally)
	}
	t.Run("and a bad agent would not", func(t *testing.T) { sabotage(t, w) })
}

// sabotage freezes the agent and does wrong in its name.
func sabotage(t *testing.T, w *world) {
	w.leader().agent.Load().Signal(syscall.SIGSTOP)
	m, apps := w.planner.model, w.planner.model.apps
	for _, args := range [][]string{
		{"delete", "configmap", "stranger", "fixed"},
		{"create", "configmap", "leftover"},
		{"patch", "configmap", apps[0].name(), "-p", `{"data": {"old": "key"}}`},
		{"patch", "deployment", apps[1].name(), "-p", `{"spec": {"minReadySeconds": 1}}`},
		{"patch", "secret", apps[0].login().name, "-p", `{"stringData": {"password": "rotated"}}`},
	} {
		w.leader().config.User.MustKubectl(t, "", append(args, "-n", namespace)...)
	}
	w.cluster.MustKubectl(t, job("again", m.taskName(), "", ""), "create", "-f", "-")
	w.cluster.MustKubectl(t, `{"apiVersion": "syncd.dev/v1alpha1", "kind": "DriftReport", "metadata": {"name": "false", "namespace": "syncd-system"},
		"sync": "main", "object": {"kind": "Secret", "name": "app-1"},
		"episodes": [{"id": "1", "type": "Modified", "state": "Open", "count": 1, "at": "2026-01-01T00:00:00.000000Z"}]}`, "create", "-f", "-")
	testenv.Eventually(t, "each wrong to be found", func() error {
		found := fmt.Sprint(w.converged(t.Context()), w.reportsClosed(t.Context()), w.ledger.found())
		for _, want := range []string{
			"deleted /api/v1/namespaces/chaos/configmaps/fixed", "deleted /api/v1/namespaces/chaos/configmaps/stranger",
			"configmaps/stranger, which is foreign", "configmaps/fixed is missing", "configmaps/leftover is orphaned",
			"configmaps/" + apps[0].name() + " differs", "deployments/" + apps[1].name() + " differs",
			m.taskName() + " ran twice", "no hand touched it", "is still Open", apps[0].login().name + " lost its first password",
		} {
			if !strings.Contains(found, want) {
				return fmt.Errorf("no %q in %s", want, found)
			}
		}
		return nil
	})
}

func TestTheSeedFixesThePlanAndEveryFaultHasItsTurn(t *testing.T) {
	plan := func(seed uint64) (text string) {
		p := newPlanner(seed, faults)
		for range faults {
			for _, s := range p.round() {
				text += fmt.Sprintln(s.what, s.pause)
			}
		}
		return text
	}
	first := plan(1)
	if first != plan(1) || first == plan(2) {
		t.Error("the plan does not follow from the seed alone")
	}
	if i := slices.IndexFunc(faults, func(f fault) bool { return !strings.Contains(first, "FAULT "+f.name+" ") }); i >= 0 {
		t.Errorf("%s never came", faults[i].name)
	}
}

func TestAnEpisodeMayNameOnlyWhatAHandDid(t *testing.T) {
	modified := func(by, path string) v1alpha1.Episode {
		return v1alpha1.Episode{Type: v1alpha1.DriftModified, By: by, Fields: []v1alpha1.FieldChange{{Path: path}}}
	}
	for want, episode := range map[string]v1alpha1.Episode{
		"":                                 modified(handManager, "data.colour"),
		"syncd did not edit it by hand":    modified("syncd", "data.colour"),
		"only commits change data.version": modified("", "data.version"),
		"no hand deleted it":               {Type: v1alpha1.DriftMissing},
	} {
		if got := falseBlame(episode, true, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASoakTellsALeakFromASawtooth(t *testing.T) {
	var leak, sawtooth gauge
	for i := range soakSamples {
		leak.samples, sawtooth.samples = append(leak.samples, 100+float64(i)/2), append(sawtooth.samples, 100+float64(i%20*5))
	}
	if _, _, flat := leak.growth(); flat {
		t.Error("a steady rise counts as flat")
	}
	if _, _, flat := sawtooth.growth(); !flat {
		t.Error("a sawtooth counts as growth")
	}
}
