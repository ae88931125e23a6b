package attribution

import (
	"strconv"
	"testing"
	"time"
)

func TestTheStoreAnswersOnlyWhatAllRequestsAgreeOn(t *testing.T) {
	alice, bob := record{User: "alice", Manager: "k9s"}, record{User: "bob", Manager: "k9s"}
	for name, test := range map[string]struct {
		records []record
		after   time.Duration
		want    string
	}{
		"one request seen twice":    {[]record{alice, alice}, 0, "alice/k9s"},
		"two tools of one user":     {[]record{alice, {User: "alice", Manager: "helm"}, alice}, 0, "alice/"},
		"two users":                 {[]record{alice, bob, alice, alice}, 0, "/"},
		"an old request":            {[]record{alice}, retention, "/"},
		"a deletion that lingers":   {[]record{{User: "bob", Lingers: true}}, retention, "bob/"},
		"one that lingers too long": {[]record{{User: "bob", Lingers: true}}, lingeringRetention, "/"},
	} {
		s, now := newStore(10), time.Now()
		for _, r := range test.records {
			s.add(r, now)
		}
		if user, manager := s.find(change{}, now.Add(test.after)); user+"/"+manager != test.want {
			t.Errorf("%s: got %s/%s, want %s", name, user, manager, test.want)
		}
	}
}

func TestTheStoreForgetsTheOldest(t *testing.T) {
	s, now := newStore(10), time.Now()
	for i := range 100 {
		s.add(record{Change: change{From: strconv.Itoa(i)}, User: "alice"}, now)
	}
	if user, _ := s.find(change{From: "90"}, now); user != "alice" || len(s.verdicts) != 10 {
		t.Errorf("it holds %d records, and the tenth newest names %q", len(s.verdicts), user)
	}
	if s.add(record{}, now.Add(2*retention)); len(s.verdicts) != 1 {
		t.Errorf("it holds %d records, of which all but one have expired", len(s.verdicts))
	}
}
