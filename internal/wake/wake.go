// Package wake lets goroutines rouse each other without blocking, and sleep without outliving their context.
package wake

import (
	"context"
	"time"
)

// Signal leaves a token in a channel with room for one. Signals that come before it is taken count as one.
func Signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Sleep reports whether the whole duration passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
