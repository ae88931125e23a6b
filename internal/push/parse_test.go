package push

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, d := range deliveries {
		f.Add([]byte(d.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		push, err := parse(body)
		if (err != nil || len(push.URLs) == 0) && len(push.URLs)+len(push.Refs) > 0 {
			t.Fatalf("got %q with the error %v", push, err)
		}
		if len(push.URLs) > maxNames || len(push.Refs) > maxNames || slices.Contains(push.URLs, "") {
			t.Fatalf("got %q", push)
		}
		for _, ref := range push.Refs {
			if !strings.HasPrefix(ref, "refs/") {
				t.Fatalf("%q is not a full ref", ref)
			}
		}
	})
}
