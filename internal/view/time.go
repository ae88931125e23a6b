package view

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Ago writes how long before now a time was, such as "5m ago".
func Ago(then, now time.Time) string {
	return duration.ShortHumanDuration(max(now.Sub(then), 0)) + " ago"
}

// Instant writes a time in UTC, so that it reads the same in every ticket.
func Instant(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Span writes a length of time with no more digits than matter, such as "11ms", "1.5s" or "2h".
func Span(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d.Round(time.Millisecond), time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
