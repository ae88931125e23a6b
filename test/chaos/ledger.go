//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// ledger knows what the run has allowed and done, and judges the agent by it.
type ledger struct {
	logf func(format string, args ...any)

	mu         sync.Mutex
	deletable  map[ref]bool
	touched    map[ref]bool // by hand; true if it was deleted
	runs       map[string]types.UID
	passwords  map[string]string // each login's first
	episodes   map[string]bool
	deletions  int
	violations []string
}

func newLedger(logf func(string, ...any)) *ledger {
	return &ledger{
		logf: logf, deletable: map[ref]bool{{"jobs", hookName}: true, {"configmaps", flapperName}: true},
		touched: map[ref]bool{}, runs: map[string]types.UID{}, passwords: map[string]string{}, episodes: map[string]bool{},
	}
}

func (l *ledger) violate(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.violations, text) {
		l.violations = append(l.violations, text)
		l.logf("VIOLATION %s", text)
	}
}

func (l *ledger) found() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.violations)
}

func (l *ledger) tally() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("%d deletions, %d runs of Jobs and hooks, %d passwords, %d drift episodes", l.deletions, len(l.runs), len(l.passwords), len(l.episodes))
}

// retire lets the agent delete objects. It comes before the commit or approval that tells the agent so.
func (l *ledger) retire(objects ...ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, object := range objects {
		l.deletable[object] = true
	}
}

func (l *ledger) touch(object ref, deleted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.touched[object] = l.touched[object] || deleted
}

// judgeDeletions sits between the agent and the API server, where it sees a deletion even if a repair then hides it.
func (l *ledger) judgeDeletions(forward http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		_, rest, inside := strings.Cut(r.URL.Path+"/", "/namespaces/"+namespace+"/")
		if r.Method != http.MethodDelete || !inside {
			forward.ServeHTTP(out, r)
			return
		}
		parts := append(strings.Split(rest, "/"), "")
		target := ref{parts[0], parts[1]}
		l.mu.Lock()
		allowed := l.deletable[target]
		l.deletions++
		l.mu.Unlock()

		options, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(options))
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
		harmless := answer.Code/100 == 4 || r.URL.Query().Has("dryRun") || bytes.Contains(options, []byte(`"dryRun"`))
		if !allowed && !harmless {
			l.violate("deleted %s, which is declared, foreign or waiting for approval (answer %d)", r.URL.Path, answer.Code)
		}
		replay(out, answer, answer.Body.Len())
	})
}

// ran records that a pod of a Job has succeeded.
func (l *ledger) ran(run string, job types.UID) {
	l.mu.Lock()
	first, again := l.runs[run]
	if !again {
		l.runs[run] = job
	}
	l.mu.Unlock()
	l.logf("  %s ran, as the Job %s", run, job)
	if again && first != job {
		l.violate("%s ran twice, as the Jobs %s and %s", run, first, job)
	}
}

func (l *ledger) hasRun(run string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.runs[run] != ""
}

func (l *ledger) sawPassword(login, password string) {
	l.mu.Lock()
	first := cmp.Or(l.passwords[login], password)
	l.passwords[login] = first
	l.mu.Unlock()
	if password == "" || password != first {
		l.violate("%s lost its first password", login)
	}
}

func (l *ledger) judgeReport(report *v1alpha1.DriftReport) {
	object := ref{resourceOf(report.Object.Kind), report.Object.Name}
	for _, episode := range report.Episodes {
		l.mu.Lock()
		deleted, touched := l.touched[object]
		l.episodes[report.Name+episode.ID] = true
		l.mu.Unlock()
		if why := falseBlame(episode, touched, deleted); why != "" {
			l.violate("the report has %s %s at %s, but %s", object, episode.Type, episode.At.Format(clock), why)
		}
	}
}

func falseBlame(episode v1alpha1.Episode, touched, deleted bool) string {
	switch {
	case !touched:
		return "no hand touched it"
	case episode.Type != v1alpha1.DriftModified && !deleted:
		return "no hand deleted it"
	case episode.By != "" && episode.By != handManager:
		return episode.By + " did not edit it by hand"
	}
	for _, field := range episode.Fields {
		if slices.ContainsFunc(commitOnlyFields, func(word string) bool { return strings.HasSuffix(field.Path, word) }) {
			return "only commits change " + field.Path
		}
	}
	return ""
}
