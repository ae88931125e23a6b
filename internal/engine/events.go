package engine

import (
	"time"

	"github.com/syncd-dev/syncd/pkg/drift"
)

// maxSightings bounds the writes that are remembered until the object is examined.
const maxSightings = 8

// onEvent only takes notes and queues the slot. A change of status alone is dropped here, unless it changes health.
func (e *Engine) onEvent(id watchID, s *slot, event drift.Event[live]) {
	old, next := event.Old, event.New
	edited := old == nil || next == nil || old.Digest != next.Digest
	if !edited && old.health.Like(next.health) {
		return
	}
	e.mu.Lock()
	t, mine := s.target, e.watches[id] != nil && (s.kind == nil || *s.kind == id.kind)
	if t != nil && mine && edited && event.Witnessed {
		s.sight(event)
	}
	e.mu.Unlock()
	switch {
	case !mine:
	case t == nil:
		e.objectsChanged()
	default:
		e.noteOutcome(t, event.Last)
		e.hub.queue.Add(s)
	}
}

func (s *slot) sight(event drift.Event[live]) {
	before := event.Old
	if before == nil && event.New == nil {
		before = event.Last
	}
	if before == nil || before.deleting() {
		return
	}
	sighting := drift.Sighting{At: time.Now(), Before: &before.Object}
	if event.New == nil || event.New.deleting() {
		s.deletion = &sighting
		return
	}
	sighting.After = &event.New.Object
	s.sightings = append(s.sightings[max(0, len(s.sightings)-maxSightings+1):], sighting)
}
