package testenv

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// patience is long because only a failing test ever waits it out.
const patience = 2 * time.Minute

// New starts a cluster that stops when the test ends.
func New(t testing.TB, opts Options) *Cluster {
	t.Helper()
	c, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

// MustKubectl is Kubectl that fails the test on an error.
func (u User) MustKubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := u.Kubectl(stdin, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Eventually calls check until it returns nil. After two minutes it fails the
// test with check's last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	if err := Await(context.Background(), what, check); err != nil {
		t.Fatal(err)
	}
}

// Await is Eventually for programs. It gives up early when ctx ends.
func Await(ctx context.Context, what string, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s: %w", what, err)
		case <-time.After(pause):
		}
	}
}
