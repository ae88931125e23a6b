package attribution

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	maxRecords = 10_000
	// A request that was denied later must not be blamed for a change long after it.
	retention = 30 * time.Second
	// Finalizers and grace periods put time between the request for a deletion and its event.
	lingeringRetention = 15 * time.Minute
)

// change identifies what a request asked for. The UID stands for the kind, which a Scale does not carry.
type change struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	From      string    `json:"from,omitempty"`
	Deleted   bool      `json:"deleted,omitempty"`
}

// record is all that is kept of a request, and what peers send each other.
type record struct {
	Change  change `json:"change"`
	User    string `json:"user"`
	Manager string `json:"manager,omitempty"`
	Lingers bool   `json:"lingers,omitempty"`
}

// verdict is what all requests for one change agree on.
type verdict struct {
	user, manager string
	expires       time.Time
}

// store holds a bounded number of verdicts, and forgets the oldest first.
type store struct {
	mu       sync.Mutex
	verdicts map[change]verdict
	order    []change
	limit    int
}

func newStore(limit int) *store { return &store{verdicts: map[change]verdict{}, limit: limit} }

// add may be given the same request any number of times.
func (s *store) add(r record, now time.Time) {
	next := verdict{r.User, r.Manager, now.Add(retention)}
	if r.Lingers {
		next.expires = now.Add(lingeringRetention)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.verdicts[r.Change]
	if known && now.Before(old.expires) {
		next = old.merge(next)
	}
	if !known {
		s.makeRoom(now)
		s.order = append(s.order, r.Change)
	}
	s.verdicts[r.Change] = next
}

func (v verdict) merge(other verdict) verdict {
	if v.user != other.user {
		v.user, v.manager = "", ""
	}
	if v.manager != other.manager {
		v.manager = ""
	}
	if other.expires.After(v.expires) {
		v.expires = other.expires
	}
	return v
}

func (s *store) makeRoom(now time.Time) {
	for len(s.order) >= s.limit || len(s.order) > 0 && now.After(s.verdicts[s.order[0]].expires) {
		delete(s.verdicts, s.order[0])
		s.order = s.order[1:]
	}
}

func (s *store) find(about change, now time.Time) (user, manager string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.verdicts[about]; now.Before(v.expires) {
		return v.user, v.manager
	}
	return "", ""
}
