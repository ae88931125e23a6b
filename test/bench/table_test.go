//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestATargetIsMetOnlyByAMeasuredFigureWithinIt(t *testing.T) {
	for value, want := range map[float64]int{2.9: 0, 3: 0, 3.1: 1, none: 1} {
		result := table{columns: []string{"Floor", "syncd"}}
		result.add("Time", seconds, times(1.5, 2, "floor"), 2, value)
		var out strings.Builder
		if got := result.print(&out); got != want || strings.Count(out.String(), "MISSED") != want {
			t.Errorf("%v gave %d misses:%s", value, got, out.String())
		}
	}
}

func TestPercentilesAreSamples(t *testing.T) {
	samples := []float64{9, 1, 5}
	if median, p99 := percentile(samples, 50), percentile(samples, 99); median != 5 || p99 != 9 {
		t.Errorf("the median is %v and p99 is %v", median, p99)
	}
}
