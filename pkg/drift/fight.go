package drift

import (
	"slices"
	"time"
)

const (
	fightRepairs = 5
	fightWindow  = time.Minute
	firstPause   = 5 * time.Second
	longestPause = 5 * time.Minute
)

// Fight paces the repairs of one object that another writer keeps changing back. The zero value is peace.
type Fight struct {
	recent []time.Time
	pause  time.Duration
	until  time.Time
}

// Repaired counts a repair. From the fifth in a minute each one doubles the pause, until a minute passes without any.
func (f *Fight) Repaired(now time.Time) {
	if now.Sub(f.until) > fightWindow {
		f.pause = 0
	}
	f.recent = append(slices.DeleteFunc(f.recent, func(at time.Time) bool { return now.Sub(at) > fightWindow }), now)
	if f.pause > 0 || len(f.recent) >= fightRepairs {
		f.pause = min(max(2*f.pause, firstPause), longestPause)
		f.until = now.Add(f.pause)
	}
}

// PausedUntil returns the time before which the object should not be repaired.
func (f *Fight) PausedUntil() time.Time { return f.until }
