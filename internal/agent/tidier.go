package agent

import (
	"runtime/debug"
	"time"
)

// quietSpell is how long after the last rollout the agent counts as being at rest.
const quietSpell = 2 * time.Second

// tidier gives memory back to the system once a burst of work is over. An idle Go process would keep the garbage of
// its last rollout for minutes.
type tidier struct{ timer *time.Timer }

func newTidier() *tidier { return &tidier{time.AfterFunc(quietSpell, debug.FreeOSMemory)} }

func (t *tidier) worked() { t.timer.Reset(quietSpell) }

func (t *tidier) stop() { t.timer.Stop() }
