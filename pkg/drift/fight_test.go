package drift_test

import (
	"testing"
	"time"

	"github.com/syncd-dev/syncd/pkg/drift"
)

func TestAFightBacksOffAndEndsAfterAQuietMinute(t *testing.T) {
	var fight drift.Fight
	now := time.Unix(1_000_000, 0)
	repair := func(after time.Duration) time.Duration {
		now = now.Add(after)
		fight.Repaired(now)
		return max(0, fight.PausedUntil().Sub(now))
	}
	for range 20 {
		if pause := repair(16 * time.Second); pause != 0 {
			t.Fatalf("four repairs a minute cause a pause of %s", pause)
		}
	}
	pause := repair(time.Second)
	for _, want := range []int{5, 10, 20, 40, 80, 160, 300, 300} {
		if pause != time.Duration(want)*time.Second {
			t.Fatalf("the pause is %s, want %d s", pause, want)
		}
		pause = repair(pause)
	}
	if pause = repair(pause + 61*time.Second); pause != 0 {
		t.Errorf("the pause after a quiet minute is %s", pause)
	}
}
