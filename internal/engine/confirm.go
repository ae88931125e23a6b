package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
	"github.com/syncd-dev/syncd/pkg/apply"
)

// answer is what a dry run said about a set of changes.
type answer struct {
	asked       string
	real        []string // the fingerprints of the changes that are drift
	unconfirmed bool
}

// report finds out which of the remaining changes are real, without making them.
func (x *examination) report(u *update) error {
	e := x.engine
	result := x.stays
	if x.repairs() {
		result = outcome{state: v1alpha1.StateOpen}
	}
	x.informed = true
	if len(u.Changes) == 0 {
		return nil
	}
	var changes []apply.Change
	var err error
	if result.state == v1alpha1.StateContested {
		changes = u.Likely() // a dry run for each of the other writer's changes would be no back-off
	} else if changes, result.unconfirmed, err = x.confirm(u); errors.Is(err, errStale) {
		return err
	}
	x.findings = append(x.findings, e.modified(x.target, u, changes, x.sightings, result)...)
	return err
}

// confirm asks by a dry run, and never twice about the same changes. Where the server will not say, it guesses.
func (x *examination) confirm(u *update) (changes []apply.Change, unconfirmed bool, err error) {
	e, memory := x.engine, &x.slot.memory
	asked := e.fingerprints(u.Changes)
	if last := memory.lastAnswer; last != nil && last.asked == strings.Join(asked, "") {
		return slices.DeleteFunc(slices.Clone(u.Changes), func(change apply.Change) bool {
			return !slices.Contains(last.real, e.fingerprint(change))
		}), last.unconfirmed, nil
	}
	planned, likely := u.Changes, u.Likely()
	dryRun, err := u.send(true)
	u.Changes = planned // a dry run may have cleared more, which nobody changed
	switch {
	case errors.Is(err, errStale):
		return nil, false, err
	case err == nil:
		changes = u.Confirmed(dryRun.Object)
		// From now on the accepted changes are left out, so only the real ones are asked about.
		asked, err = e.fingerprints(changes), u.learn(dryRun.Object)
	case refusedForGood(err):
		changes, unconfirmed, err = likely, !errors.Is(err, apply.ErrImmutable), nil
	default:
		return likely, true, err
	}
	memory.lastAnswer = &answer{asked: strings.Join(asked, ""), real: e.fingerprints(changes), unconfirmed: unconfirmed}
	return changes, unconfirmed, err
}

func (e *Engine) fingerprints(changes []apply.Change) []string {
	prints := make([]string, len(changes))
	for i, change := range changes {
		prints[i] = e.fingerprint(change)
	}
	return prints
}
