package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/timeline/timelinetest"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

var (
	settingsRef = v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}
	widgetRef   = v1alpha1.ObjectRef{Group: "example.com", Kind: "WidgetPolicy", Namespace: "shop", Name: "w"}
)

// storeTypicalDrift stores, from new to old: a repaired image, a deleted widget and an open ConfigMap.
func (f *fixture) storeTypicalDrift() {
	f.Sync(shopSync)
	f.Report(shopSync, timelinetest.Web, timelinetest.Episode(v1alpha1.StateRepaired, time.Minute, timelinetest.Image))
	deleted := timelinetest.Episode(v1alpha1.StateRepaired, 3*time.Hour)
	deleted.Type, deleted.User, deleted.By, deleted.Count = v1alpha1.DriftDeleted, "", "", 3
	f.Report(shopSync, widgetRef, deleted)
	open := timelinetest.Episode(v1alpha1.StateOpen, 50*time.Hour, timelinetest.Field(`data["app.conf"]`, `"a=1\nb=2\n"`, `"a=1\nb=3\n"`))
	open.ID, open.User, open.By = "open-one", "bob", "kubectl-edit"
	f.Report(shopSync, settingsRef, open)
}

func (f *fixture) driftedNames(flags string) string {
	f.t.Helper()
	var records []timeline.Record
	if err := json.Unmarshal([]byte(f.run(0, "drift -o json "+flags).out.String()), &records); err != nil {
		f.t.Fatal(err)
	}
	var names []string
	for _, record := range records {
		names = append(names, record.Object.Name)
	}
	return strings.Join(names, " ")
}

func TestDriftAsJSONAndYAMLIsTheDocumentedArray(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync)
	if got := f.run(0, "drift -o json --exit-code").all(); got != "[]\n" {
		t.Errorf("an empty report is %q", got)
	}
	at := time.Date(2026, 3, 2, 14, 7, 11, 204567000, time.UTC)
	edit := timelinetest.Episode(v1alpha1.StateRepaired, 0, timelinetest.Field("spec.id", `9007199254740992`, `9007199254740993`))
	edit.ID, edit.At, edit.RepairedAt = "a", metav1.NewMicroTime(at), &metav1.MicroTime{Time: at.Add(11 * time.Millisecond)}
	missing := v1alpha1.Episode{ID: "b", Type: v1alpha1.DriftMissing, State: v1alpha1.StateOpen, Count: 1, At: metav1.NewMicroTime(at.Truncate(time.Hour))}
	f.Report(shopSync, timelinetest.Web, edit, missing)

	const web = `"object":{"group":"apps","kind":"Deployment","namespace":"shop","name":"web"}`
	want := `[{"sync":"syncd-system/shop","origin":"deploy/web.yaml:12","revision":"` + timelinetest.Revision + `",` + web +
		`,"type":"Modified","state":"Repaired","by":"kubectl-set","user":"alice","count":1,"at":"2026-03-02T14:07:11.204Z","repairedAt":"2026-03-02T14:07:11.215Z",` +
		`"fields":[{"path":"spec.id","change":"Changed","git":9007199254740992,"live":9007199254740993}],"id":"a"},` +
		`{"sync":"syncd-system/shop",` + web + `,"type":"Missing","state":"Open","count":1,"at":"2026-03-02T14:00:00.000Z","fields":[],"id":"b"}]`
	if diff := cmp.Diff(want, strings.Join(strings.Fields(f.run(0, "drift -o json").all()), "")); diff != "" {
		t.Error(diff)
	}
	wantYAML, _ := yaml.YAMLToJSON([]byte(want))
	if got, err := yaml.YAMLToJSON([]byte(f.run(0, "drift -o yaml").all())); err != nil || string(got) != string(wantYAML) {
		t.Errorf("the YAML reads as %s (%v)", got, err)
	}
}

func TestDriftTellsWhatWhoWhenWhetherFixedAndWhatNext(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	f.run(0, "drift").says(
		"2d ago", "Open", "ConfigMap shop/settings", "bob (kubectl-edit)", `data["app.conf"]`,
		"Repaired", "Deployment shop/web", "alice (kubectl-set)", timelinetest.Image.Path+": shop/web:1.4 → shop/web:debug",
		"3h ago", "Repaired ×3", "unknown", "deleted",
		"1 object differs from Git. 3 episodes: 1 open, 2 repaired.", "syncd drift configmap/settings --in shop").omits("\x1b")
	f.run(0, "drift cm/settings").says("bob", "Not fixed", "deploy/web.yaml:12 at 4f1c9a7", "    a=1\n  -   b=2\n  +   b=3\n").omits("shop/web")
	f.run(0, "drift deploy/web --context local").says("Repaired after 11ms",
		"syncd drift deployment/web --in shop -o patch --context local | git apply", "syncd hold deployment/web -n shop --for 1h")
	f.run(0, "drift -o markdown").says("| Open | `ConfigMap shop/settings` |", "## `Deployment shop/web` was modified", "```diff", "+   shop/web:debug\n```")
	f.run(0, "drift --limit 1").says("settings", "1 of 3 episodes are shown").omits("shop/web")
	f.run(0, "drift deploy/other").says("No report names other")
	f.run(0, "drift --by nobody").says("No drift matches", "3 episodes", "1 drifted object")
	for _, line := range []string{"drift --field image", "drift --field image -o markdown"} {
		f.run(0, line).says("None of these is open, but the filters leave out 1 drifted object").omits("No open drift")
	}
	f.Report(shopSync, settingsRef, timelinetest.Episode(v1alpha1.StateRepaired, 0, timelinetest.Image))
	f.run(0, "drift --open").says("No open drift; the history has 3 episodes")
}

func TestDriftFilters(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	f.Sync("team/blog")
	f.Report("team/blog", v1alpha1.ObjectRef{Kind: "Namespace", Name: "blog"}, timelinetest.Episode(v1alpha1.StateHeld, 0))
	for flags, want := range map[string]string{
		"": "web w settings", "-A": "blog web w settings", "-n team": "blog", "--sync team/blog": "blog", "-A --sync shop": "web w settings",
		"--since 1h": "web settings", "--since 1d": "web w settings", "--open": "settings", "--state repaired,Held": "web w",
		"--by BOB": "settings", "--by kubectl-set": "web", "--field image": "web", "--in other": "", "--episode open-one": "settings",
		"--limit 2": "web settings", "-A ns/blog --in shop": "blog",
		"deploy/web": "web", "deployments/web": "web", "Deployment.apps/web": "web", "deployments.v1.apps/web": "web", "cm": "settings",
		"Deployment shop/web": "web", "deploy/other/web": "", "sts/web": "",
		"widgetpolicy/w": "w", "widgetpolicies.example.com/w": "w", "WidgetPolicy.v1.example.com/w": "w", // the cluster has no such kind
	} {
		if got := f.driftedNames(flags); got != want {
			t.Errorf("drift %s lists %q, want %q", flags, got, want)
		}
	}
	f.run(1, "drift --exit-code")
	f.run(1, "drift --exit-code --since 1s -o json")
	f.run(0, "drift --exit-code deploy/web")
	f.run(0, "drift --exit-code -n team").says("Held", "no drift")
	f.run(2, "drift deplyo/web").says(`no kind "deplyo"`)
	f.run(2, "drift widgetpolicy.other.org/w").says("no kind")
}

func TestDriftSaysWhatItDoesNotCover(t *testing.T) {
	f := newFixture(t)
	f.Sync(shopSync, func(sync *v1alpha1.Sync) {
		sync.Spec.Drift.Ignore = []v1alpha1.IgnoreRule{{Kind: "Deployment", Name: "web", Paths: []string{"spec.replicas"}, Managers: []string{"keda"}}}
		sync.Status.Drift = v1alpha1.DriftStatus{Dropped: 40, Unwatched: []string{"Widget: forbidden"}}
	})
	gaps := []string{"the watch is down for Widget: forbidden", "40 reports", "ignores spec.replicas written by keda on Deployment web"}
	f.run(0, "drift").says("No drift is recorded").says(gaps...)
	f.run(0, "status").says(gaps...)
	episode := timelinetest.Episode(v1alpha1.StateRepaired, 0, timelinetest.Image)
	episode.DroppedFields = 7
	f.CutReport(shopSync, timelinetest.Web, 5, episode)
	gaps = append(gaps, "5 older episodes of 1 object", "7 changed fields")
	for _, line := range []string{"drift", "drift deploy/web", "drift -o markdown"} {
		f.run(0, line).says(gaps...)
	}
	for _, format := range []string{"json", "yaml"} {
		run := f.run(0, "drift -o "+format)
		if err := inOrder(run.errOut.String(), gaps); err != nil || strings.Contains(run.out.String(), "covered") {
			t.Errorf("-o %s must keep its notes on stderr: %v", format, err)
		}
	}
	f.run(2, "drift --exit-code").says("cannot be checked in full (not covered: the watch is down for Widget")
	f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Status.Drift.Unwatched = nil })
	f.run(0, "drift --exit-code")
	f.Sync(shopSync, func(sync *v1alpha1.Sync) { sync.Status.Drift.Open = 1 })
	f.run(1, "drift --exit-code").says("No open drift among the reports, but some drift has none")
	f.asGuest("syncd-system", "list", "driftreports")
	f.run(0, "drift").says("shop/web", "you may not list the Syncs")
}

func TestClusterTextStaysTextInEveryFormat(t *testing.T) {
	const text = "\x1b[2J\u009b\u202e|```<b>"
	f := newFixture(t)
	f.Sync(shopSync, func(sync *v1alpha1.Sync) {
		sync.Spec.Source.Path = text
		sync.Status.Errors, sync.Status.Drift.Unwatched, sync.Status.Conditions[0].Message = []string{text}, []string{text}, text
		sync.Status.Prune = v1alpha1.PruneStatus{Digest: text, WaitingCount: 1, WaitingKinds: map[string]int{text: 1},
			Waiting: []v1alpha1.PendingPrune{{Object: v1alpha1.ObjectRef{Kind: text, Name: text}, Reason: text}}}
		sync.Status.Revision = text
	})
	value, _ := json.Marshal(text + "\n```\n# heading")
	episode := timelinetest.Episode(v1alpha1.StateFailed, 0, timelinetest.Field(text, `"a"`, string(value)))
	episode.User, episode.Message, episode.Origin = text, text, text
	f.Report(shopSync, v1alpha1.ObjectRef{Kind: "ConfigMap", Name: text}, episode, episode)
	obeyed := []string{"\x1b", "\u009b", "\u202e"}
	for _, line := range []string{"drift", "drift --episode " + episode.ID, "drift -o json", "drift -o yaml", "status", "status -o yaml"} {
		f.run(0, line).says("<b>").omits(obeyed...)
	}
	f.run(2, "approve shop").says("<b>").omits(obeyed...)
	f.run(0, "drift -o markdown").omits(obeyed...).says("| ```` ConfigMap \\x1b[2J\\u009b\\u202e\\x7c```<b> ```` |", "````diff\n", "# heading\n", "````\n")
}

func TestWatchPrintsEachChangeOnceAndTellsOfAnOutage(t *testing.T) {
	f := newFixture(t)
	f.storeTypicalDrift()
	table, stream := f.start("drift --watch"), f.start("drift -w -o json --open")
	table.soonSays("WHEN", "settings", "deleted", "shop/web")
	stream.soonSays("open-one")
	episode := timelinetest.Episode(v1alpha1.StateOpen, 0, timelinetest.Field("data.colour", `"red"`, `"blue"`))
	f.Report(shopSync, settingsRef, episode)
	table.soonSays("data.colour: red → blue")
	stream.soonSays("data.colour")

	f.StopAPIServer()
	table.soonSays("the watch is down", "cannot reach the cluster")
	if err := f.RestartAPIServer(); err != nil {
		t.Fatal(err)
	}
	episode.State = v1alpha1.StateRepaired
	f.Report(shopSync, settingsRef, episode)
	table.soonSays("red → blue", "Repaired", "red → blue", "the watch is up again")
	stream.soonSays(`"state":"Repaired"`)
	table.stop()
	stream.stop()
	if rows, records := strings.Count(table.ends(0).out.String(), "\n"), strings.Count(stream.ends(0).out.String(), "\n"); rows != 6 || records != 3 {
		t.Errorf("%d lines of table and %d of JSON, want 6 and 3:\n%s%s", rows, records, table.all(), stream.all())
	}
}

func TestDriftAsAPatchKeepsTheHandEdit(t *testing.T) {
	const manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  app.conf: | # tuned\n    a=1\n    b=2\n"
	f := newFixture(t)
	f.storeTypicalDrift()
	t.Chdir(t.TempDir())
	f.run(2, "drift -o patch").says("not in a Git work tree")
	if _, err := f.Run("git", "", "init", "-q"); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir("deploy", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("deploy/web.yaml", []byte(manifest), 0o644); err != nil {
		t.Fatal(err)
	}
	run := f.run(0, "drift -o patch").says("Deployment shop/web: left out: deploy/web.yaml does not declare it")
	if _, err := f.Run("git", run.out.String(), "apply"); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("deploy/web.yaml"); string(got) != strings.Replace(manifest, "b=2", "b=3", 1) {
		t.Errorf("the file is now:\n%s", got)
	}
	f.run(0, "drift cm/settings -o patch").says("says so already", "nothing to patch")
}
