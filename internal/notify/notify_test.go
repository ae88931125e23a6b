package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

const secretPath = "/services/s3cr3t"

var web = v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}

func episode(id int) v1alpha1.Episode {
	return v1alpha1.Episode{
		ID: strconv.Itoa(id), Type: v1alpha1.DriftModified, State: v1alpha1.StateRepaired, User: "alice", By: "kubectl-set", Count: 1,
		Fields: []v1alpha1.FieldChange{{Path: "spec.image", Change: v1alpha1.FieldChanged, Git: []byte(`"web:1"`), Live: []byte(`"web:debug"`)}},
	}
}

// receiver gives its nth request to the nth answer, and accepts those after them.
type receiver struct {
	*httptest.Server
	target Target
	bodies chan string
}

func newReceiver(t *testing.T, answers ...http.HandlerFunc) *receiver {
	r := &receiver{bodies: make(chan string, 100)}
	var calls atomic.Int32
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		n := int(calls.Add(1))
		r.bodies <- string(body)
		if n <= len(answers) {
			answers[n-1](w, request)
		}
	}))
	t.Cleanup(r.Close)
	r.target = Target{Type: Webhook, URL: r.URL + secretPath + "\n"}
	return r
}

func (r *receiver) next(t *testing.T) string {
	t.Helper()
	select {
	case body := <-r.bodies:
		return body
	case <-time.After(time.Minute):
		t.Fatal("no message came")
		return ""
	}
}

func decode[T any](t *testing.T, body string) (message T) {
	t.Helper()
	if err := json.Unmarshal([]byte(body), &message); err != nil {
		t.Fatal(err)
	}
	return message
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		http.Error(w, r.URL.Path, code)
	}
}

// flush sends in one batch, and returns the log.
func flush(t *testing.T, target Target, object v1alpha1.ObjectRef, episodes ...v1alpha1.Episode) string {
	var log bytes.Buffer
	n := New(Options{BatchDelay: time.Hour, Log: slog.New(slog.NewTextHandler(&log, nil))})
	for _, e := range episodes {
		n.Send(target, "syncd-system/shop", object, e)
	}
	n.Close(t.Context())
	return log.String()
}

func eager(t *testing.T) *Notifier {
	n := New(Options{BatchDelay: time.Millisecond, RetryDelay: time.Millisecond, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { n.Close(t.Context()) })
	return n
}

func TestBatchesEpisodesInTheirNewestState(t *testing.T) {
	r, open := newReceiver(t), episode(1)
	open.State = v1alpha1.StateOpen
	flush(t, r.target, web, open, episode(2), episode(1))
	got := decode[webhookMessage](t, r.next(t)).Episodes
	if len(got) != 2 || got[0].State != v1alpha1.StateRepaired || got[0].Sync != "syncd-system/shop" || got[1].Object != web || len(r.bodies) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestSendsValuesOnlyWhenAskedAndNeverASecrets(t *testing.T) {
	failed, redacted := episode(1), episode(1)
	failed.State, failed.Message = v1alpha1.StateFailed, `Invalid value: "web:debug"`
	redacted.Fields[0].Redacted = true
	for _, kind := range []string{Slack, Webhook} {
		for _, test := range []struct {
			object     v1alpha1.ObjectRef
			episode    v1alpha1.Episode
			ask, shown bool
		}{
			{web, failed, false, false},
			{web, episode(1), true, true},
			{web, redacted, true, false},
			{v1alpha1.ObjectRef{Kind: "Secret", Name: "db"}, failed, true, false},
		} {
			r := newReceiver(t)
			flush(t, Target{Type: kind, URL: r.URL, IncludeValues: test.ask}, test.object, test.episode)
			if body := r.next(t); strings.Contains(body, "web:") != test.shown || !strings.Contains(body, "spec.image") {
				t.Errorf("%s, %s, values asked %t: %s", kind, test.object.Kind, test.ask, body)
			}
		}
	}
	if failed.Fields[0].Live == nil {
		t.Error("the caller's episode lost its values")
	}
}

func TestSendsNoCredentialFromTheURLOfASyncThatDrifted(t *testing.T) {
	edit, r := episode(1), newReceiver(t)
	edit.Fields[0].Path, edit.Fields[0].Live = "spec.source.url", []byte(`"https://s3cr3t@git.example.com/shop.git"`)
	flush(t, Target{Type: Webhook, URL: r.URL, IncludeValues: true}, v1alpha1.ObjectRef{Group: "syncd.dev", Kind: "Sync", Name: "shop"}, edit)
	if body := r.next(t); strings.Contains(body, "s3cr3t") || !strings.Contains(body, "spec.source.url") {
		t.Errorf("got %s", body)
	}
}

func TestRetriesAndWaitsAsLongAsAsked(t *testing.T) {
	r := newReceiver(t, status(http.StatusBadGateway), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		status(http.StatusTooManyRequests, "Retry-After", "1"))
	start := time.Now()
	eager(t).Send(r.target, "s", web, episode(1))
	if attempts := []string{r.next(t), r.next(t), r.next(t), r.next(t)}; len(slices.Compact(attempts)) != 1 || time.Since(start) < time.Second {
		t.Errorf("the attempts differ, or took only %s", time.Since(start))
	}
	now := time.Now().Truncate(time.Second)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "86400": maxRetryAfter, now.Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("Retry-After %q gave %s, want %s", header, got, want)
		}
	}
}

func TestAStuckTargetDelaysNobodyAndLearnsWhatItMissed(t *testing.T) {
	release, unblock := context.WithCancel(t.Context())
	defer unblock()
	stuck := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		<-release.Done()
		w.WriteHeader(http.StatusBadRequest)
	})
	other, n := newReceiver(t), eager(t)
	n.Send(stuck.target, "s", web, episode(-1))
	stuck.next(t)
	for i := range maxQueued + 7 {
		n.Send(stuck.target, "s", web, episode(i))
	}
	n.Send(other.target, "s", web, episode(1))
	other.next(t)
	unblock()
	dropped := 0
	for got := 0; got < maxQueued; {
		message := decode[webhookMessage](t, stuck.next(t))
		got, dropped = got+len(message.Episodes), dropped+message.Dropped
	}
	if dropped != 8 {
		t.Errorf("it was told of %d dropped episodes, want the refused one and the 7 that did not fit", dropped)
	}
}

func TestCloseDoesNotWaitForAStuckTarget(t *testing.T) {
	r, n := newReceiver(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), eager(t)
	n.Send(r.target, "s", web, episode(1))
	r.next(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	n.Close(ctx)
	if n.Send(r.target, "s", web, episode(2)); len(n.queues) > 0 || len(r.bodies) > 0 {
		t.Error("it still sends after Close")
	}
}

func TestFailuresAreLoggedWithoutTheURL(t *testing.T) {
	gone := newReceiver(t)
	gone.Close()
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	for want, target := range map[string]Target{
		"connection refused":   gone.target,
		"404 Not Found":        newReceiver(t, status(http.StatusNotFound)).target,
		"redirects":            newReceiver(t, status(http.StatusFound, "Location", secretPath)).target,
		"not trusted":          {Type: Slack, URL: untrusted.URL + secretPath},
		"https:// address":     {Type: Slack, URL: "127.0.0.1" + secretPath},
		"Slack or Webhook":     {Type: "Mail", URL: gone.target.URL},
		"operator to allow it": {Type: Slack, URL: gone.target.URL, AllowHost: func(string) bool { return false }},
	} {
		if log := flush(t, target, web, episode(1)); !strings.Contains(log, want) || strings.Contains(log, "s3cr3t") || strings.Contains(log, "127.0.0.1") {
			t.Errorf("want %q and no address in: %s", want, log)
		}
	}
}

func TestAllowHostBindsRedirects(t *testing.T) {
	for host, want := range map[string]int{"127.0.0.1": 1, "localhost": 0} {
		final := newReceiver(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.Referer() != "" {
				t.Errorf("the redirect gave away %s", r.Referer())
			}
		})
		target := newReceiver(t, status(http.StatusTemporaryRedirect, "Location", strings.Replace(final.URL, "127.0.0.1", host, 1))).target
		target.AllowHost = func(host string) bool { return host == "127.0.0.1" }
		if flush(t, target, web, episode(1)); len(final.bodies) != want {
			t.Errorf("%s got %d messages, want %d", host, len(final.bodies), want)
		}
	}
}

func TestSlackGetsPlainTextWithinItsLimits(t *testing.T) {
	episodes := make([]v1alpha1.Episode, maxQueued+3)
	for i := range episodes {
		episodes[i] = episode(i)
	}
	episodes[0].User = "<!channel> *bob*\n\x1b[2J"
	episodes[1].Message = strings.Repeat("<", 5000)
	r := newReceiver(t)
	flush(t, Target{Type: Slack, URL: r.URL}, web, episodes...)
	message := decode[slackMessage](t, r.next(t))
	all := message.Text
	for _, block := range message.Blocks {
		if text := block.Text; text.Type != "plain_text" || len([]rune(text.Text)) > 3000 || strings.ContainsAny(text.Text, "<>\x1b") {
			t.Errorf("bad block %+v", block)
		}
		all += block.Text.Text
	}
	for _, want := range []string{
		`Repaired: Deployment shop/web, modified by &lt;!channel&gt; *bob*\n\x1b[2J with kubectl-set`, "• spec.image changed",
		"And 985 more", "3 other episodes could not be announced",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no %q in %s", want, all)
		}
	}
	if len(message.Blocks) > 50 || len(r.bodies) > 0 {
		t.Errorf("%d blocks, and %d more messages", len(message.Blocks), len(r.bodies))
	}
}
