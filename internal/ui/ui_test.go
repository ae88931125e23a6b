package ui

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/internal/timeline/timelinetest"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

const shop = "syncd-system/shop"

var (
	shared   timelinetest.Shared
	settings = v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}
)

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

// serve returns the page's URL, and a function that stops the server.
func serve(t *testing.T, store *timelinetest.Store) (string, func()) {
	t.Helper()
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	site := Site{Feed: timeline.Follow(ctx, store.Client.Dynamic, "syncd-system"), Cluster: "test", Namespace: "syncd-system"}
	done := make(chan error)
	go func() { done <- site.Serve(ctx, listener) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return "http://" + listener.Addr().String(), stop
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, url string) browser {
	t.Helper()
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		t.Fatal("chromium is not on PATH; run `make tools`")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopProcess() })
	b := browser{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// until waits for a JavaScript expression to have a value.
func (b browser) until(expression, want string) {
	b.t.Helper()
	testenv.Eventually(b.t, expression, func() error {
		if got := b.eval(expression); got != want {
			return fmt.Errorf("it is %q, want %q", got, want)
		}
		return nil
	})
}

// sees waits for texts to be visible in an element.
func (b browser) sees(selector string, texts ...string) {
	b.t.Helper()
	testenv.Eventually(b.t, "text in "+selector, func() error {
		got := b.eval(fmt.Sprintf("(e => e?.checkVisibility() ? e.innerText : '')(document.querySelector(%q))", selector))
		for _, text := range texts {
			if !strings.Contains(got, text) {
				return fmt.Errorf("%q is not in %q", text, got)
			}
		}
		return nil
	})
}

const rowCount = "document.querySelectorAll('.episode').length"

func TestPageFollowsTheClusterWithoutAReload(t *testing.T) {
	store := shared.Store(t)
	url, stop := serve(t, store)
	b := openBrowser(t, url)
	b.eval("window.sameDocument = true")
	b.sees("#episodes", "There are no Syncs here")
	store.Sync(shop)
	b.sees("#episodes", "No drift is recorded")

	episode := timelinetest.Episode(v1alpha1.StateOpen, 0, timelinetest.Image, timelinetest.Field("data.conf", `"a\nb\n"`, `"a\nb\nc\n"`))
	store.Report(shop, timelinetest.Web, episode)
	b.sees("h1", "1 object differs from Git")
	b.sees("#detail", "Deployment shop/web", "alice (kubectl-set)", "s ago", "Not fixed", "deploy/web.yaml:12", "syncd drift --episode "+episode.ID+" -o patch | git apply")
	b.until("[...document.querySelectorAll('.diff tr:has(td)')].map(row => [...row.cells].map(c => c.innerText).join('|'))", "shop/web:1.4|shop/web:debug,a|a,b|b,|c")
	b.until("[...document.querySelectorAll('mark')].map(mark => mark.innerText)", "1.4,debug")

	b.do(chromedp.Click(chromedp.CSS(".sync summary b")))
	store.Sync(shop, func(sync *v1alpha1.Sync) {
		sync.Spec.Source.URL = "https://hunter2token@git.example.com/shop.git"
		sync.Status.Drift.Unwatched = []string{"Widget: forbidden"}
		sync.Status.Prune = v1alpha1.PruneStatus{Digest: "d", WaitingCount: 3, WaitingKinds: map[string]int{"ConfigMap": 3},
			Waiting: []v1alpha1.PendingPrune{{Object: settings, Reason: "most objects would go"}}}
	})
	b.sees("#syncs", "3 deletions to approve", "ConfigMap shop/settings: most objects would go", "and 2 more", "syncd approve shop",
		"the watch is down for Widget", "https://[redacted]@git.example.com")
	b.until("document.documentElement.outerHTML.includes('hunter2token')", "false")

	store.StopAPIServer()
	b.sees("#lost", "may be out of date")
	if err := store.RestartAPIServer(); err != nil {
		t.Fatal(err)
	}
	episode.State = v1alpha1.StateRepaired
	store.Report(shop, timelinetest.Web, episode)
	b.sees("h1", "No open drift")
	b.until("document.querySelector('#lost').innerText", "")
	b.until("window.sameDocument", "true")
	stop()
	b.sees("#offline", "has stopped")
}

func TestPageIsUsableByKeyboardAndEveryViewHasALink(t *testing.T) {
	store := shared.Store(t)
	store.Sync(shop)
	var many []v1alpha1.Episode
	for i := range 1000 {
		many = append(many, timelinetest.Episode(v1alpha1.StateRepaired, 2*time.Hour+time.Duration(i)*time.Minute, timelinetest.Field("spec.replicas", "2", fmt.Sprint(7000+i))))
	}
	store.Report(shop, timelinetest.Web, many...)
	store.Report(shop, settings, timelinetest.Episode(v1alpha1.StateOpen, 90*time.Hour, timelinetest.Field("data.colour", `"red"`, `"blue"`)))
	url, _ := serve(t, store)
	b := openBrowser(t, url)
	b.sees("#detail", "data.colour") // the oldest, but the only open one
	b.sees("#more", "100 of 1001")

	b.do(chromedp.KeyEvent("jjjk"))
	b.sees("#detail .diff", "7001")
	b.until("location.search + ' ' + document.activeElement.id", "?episode="+many[1].ID+" episode-"+many[1].ID)
	// As one event, like a real key: KeyEvent would type the character even if the page has taken the key.
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.KeyEvent("replicas 7999"))
	b.until(rowCount, "1")
	b.sees("#detail .diff", "7999")

	b.do(chromedp.Navigate(url + "/?episode=" + many[500].ID))
	b.sees("#detail .diff", "7500")
	b.do(chromedp.Focus(chromedp.CSS("#more")), chromedp.KeyEvent("\r"))
	b.until(rowCount, "300")
	b.do(chromedp.Click(chromedp.CSS("#tabs a:nth-child(2)")))
	b.until(rowCount, "1")
	b.eval("history.back()")
	b.until(rowCount, "300")
	b.do(chromedp.Navigate(url + "/?since=1h"))
	b.until(rowCount, "1")
	b.do(chromedp.Navigate(url + "/?episode=gone&sync=other"))
	b.sees("main", "no longer kept", "No episode matches")
}

func TestPageShowsClusterTextAsTextInLightAndDarkAndLoadsNothingForeign(t *testing.T) {
	const markup = `<img src=x onerror=document.title=1><script>document.title=1</script>`
	store := shared.Store(t)
	store.Sync(shop, func(sync *v1alpha1.Sync) { sync.Status.Errors = []string{markup} })
	episode := timelinetest.Episode(v1alpha1.StateFailed, 0, timelinetest.Field(markup, `"a"`, `"`+markup+`\u202e"`))
	episode.ID, episode.User, episode.Message, episode.Origin = `">`+markup, markup, markup, markup
	store.Report(shop, v1alpha1.ObjectRef{Kind: "ClusterRole", Name: markup}, episode)
	url, _ := serve(t, store)
	b := openBrowser(t, url)
	b.sees("#detail", "ClusterRole "+markup, markup+`\u202e`, "--episode '"+episode.ID+"'")
	b.until("document.querySelectorAll('body script, #syncs img, main img').length", "0")
	b.until("performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin)).length", "0")

	for scheme, bright := range map[string]string{"light": "true", "dark": "false"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			t.Fatal(err)
		}
		b.until(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128`, bright)
	}
}

func TestServerAnswersOnlyReadsThatNameLoopback(t *testing.T) {
	url, _ := serve(t, shared.Store(t))
	for request, want := range map[[2]string]int{
		{"GET", "localhost:8080"}: 200, {"GET", "[::1]:1"}: 200, {"GET", "127.0.0.1"}: 200, {"POST", "localhost"}: 405,
		{"GET", "example.com"}: 403, {"GET", "localhost.example.com:80"}: 403, {"GET", "127.0.0.1.example.com"}: 403,
	} {
		r, err := http.NewRequestWithContext(t.Context(), request[0], url, nil)
		if err != nil {
			t.Fatal(err)
		}
		r.Host = request[1]
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s: status %d, want %d", request, response.StatusCode, want)
		}
	}
	if _, err := Listen("0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "not a loopback address") {
		t.Errorf("listening on every address gave %v", err)
	}
}
