package engine

import (
	"time"

	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/object"
	"github.com/syncd-dev/syncd/pkg/prune"
)

const (
	// saveDelay lets what repairs and Jobs note in the inventory share a write.
	saveDelay = 200 * time.Millisecond
	saveRetry = 2 * time.Second
)

// note changes an entry outside a pass, which would save it.
func (e *Engine) note(key object.Key, change func(*prune.Entry)) {
	if e.inventory.Update(key, change) {
		wake.Signal(e.unsaved)
	}
}

func (e *Engine) keepSaving() {
	for delay := saveDelay; ; {
		select {
		case <-e.ctx.Done():
			return
		case <-e.unsaved:
		}
		if !wake.Sleep(e.ctx, delay) {
			return
		}
		delay = saveDelay
		if err := e.inventory.Save(e.ctx); err != nil && e.ctx.Err() == nil {
			e.config.Log.Warn("saving the inventory failed, and will be retried", "error", err)
			delay = saveRetry
			wake.Signal(e.unsaved)
		}
	}
}
