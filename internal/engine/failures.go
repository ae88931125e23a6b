package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/syncd-dev/syncd/internal/view"
)

// fail notes the failure of one object. It is safe for concurrent use.
func (p *pass) fail(t *target, err error) {
	message := p.engine.describe(t, err)
	p.mu.Lock()
	defer p.mu.Unlock()
	var approval *needsApproval
	var taken *claimed
	switch {
	case errors.Is(err, errHeld), errors.Is(err, errSuspended):
		p.held = append(p.held, message)
		if hold, held := p.settings.hold(t.key); held {
			p.againAt(hold.Until.Time)
		}
		return
	case errors.As(err, &approval):
		p.requests = append(p.requests, approval.request)
	case errors.As(err, &taken):
		p.waitFor(onPeers)
		p.retry = true
		p.claims++
	case t.err == nil || t.kind == nil:
		p.retry = true
	}
	p.failures = append(p.failures, message)
}

// failed ends the pass if any object has failed or is held.
func (p *pass) failed() error {
	if len(p.failures) == 0 && len(p.held) > 0 {
		return &halt{Waiting, "Held", slices.Min(p.held)}
	}
	if len(p.failures) == 0 {
		return nil
	}
	slices.Sort(p.failures)
	message := p.failures[0]
	if p.claims == len(p.failures) && !p.engine.config.Once && !p.overdue("hand-over", handOverWait) {
		p.failures, p.claims = nil, 0
		return &halt{Waiting, "WaitingForHandOver", message}
	}
	if len(p.failures) > 1 {
		message = fmt.Sprintf("%s failed; the first is %s", view.Count(len(p.failures), "object"), message)
	}
	return &halt{Failed, reasonApplyFailed, message}
}
