package source

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/syncd-dev/syncd/internal/testenv/gittest"
)

func fetchAtOnce(t *testing.T, c *Cache, req Request) (snapshots []*Snapshot, errs []error) {
	const syncs = 500
	snapshots, errs, req.NotBefore = make([]*Snapshot, syncs), make([]error, syncs), time.Now()
	var wg sync.WaitGroup
	for i := range syncs {
		wg.Go(func() { snapshots[i], errs[i] = c.Fetch(t.Context(), req) })
	}
	wg.Wait()
	return snapshots, errs
}

func TestFiveHundredSyncsShareOneListingAndOneFetch(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, repo *gittest.Repo, req Request) {
		c := newCache(t, Options{})
		poll := func(revision string, listings, fetches int64) *Snapshot {
			t.Helper()
			snapshots, errs := fetchAtOnce(t, c, req)
			for i, snapshot := range snapshots {
				if errs[i] != nil || snapshot != snapshots[0] || snapshot.Revision != revision {
					t.Fatalf("got %+v, %v", snapshot, errs[i])
				}
			}
			if got := repo.Server.Counts(); got.Listings != listings || got.Fetches != fetches {
				t.Fatalf("counted %+v, want %d listings and %d fetches", got, listings, fetches)
			}
			return snapshots[0]
		}
		head := repo.Commit(tree{"a": "1"})
		if first := poll(head, 1, 1); poll(head, 2, 1) != first {
			t.Error("an unchanged revision gave another snapshot")
		}
		poll(repo.Commit(tree{"a": "2"}), 3, 2)
	})
}

func TestFiveHundredSyncsShareOneFailure(t *testing.T) {
	for method, want := range map[string]int32{http.MethodGet: 1, http.MethodPost: 2} {
		var requests atomic.Int32
		repo := gittest.New(t, wrap(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
			if requests.Add(1); r.Method == method {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			git.ServeHTTP(w, r)
		}))
		repo.Commit(tree{"a": "1"})
		_, errs := fetchAtOnce(t, newCache(t, Options{}), Request{URL: repo.URL})
		for _, err := range errs {
			wantError(t, err, "502")
		}
		if requests.Load() != want {
			t.Errorf("with %s failing there were %d requests", method, requests.Load())
		}
	}
}

func TestAHangingPollHoldsUpNoCachedCommitAndItsCancellationIsNotShared(t *testing.T) {
	var hang atomic.Bool
	hanging := make(chan struct{})
	repo := gittest.New(t, wrap(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if hang.Swap(false) {
			close(hanging)
			<-r.Context().Done()
		}
		git.ServeHTTP(w, r)
	}))
	c, req, head := newCache(t, Options{}), Request{URL: repo.URL}, repo.Commit(tree{"a": "1"})
	wantRevision(t, c, req, head)

	hang.Store(true)
	req.NotBefore = time.Now()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := c.Fetch(ctx, req)
		done <- err
	}()
	<-hanging
	wantRevision(t, c, at(req, head), head)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled poll gave %v", err)
	}
	wantRevision(t, c, req, head)
}

func TestWhatOneCredentialFetchedIsNotServedToAnother(t *testing.T) {
	repo := gittest.New(t, gittest.Options{Username: "bot", Password: "right"})
	head, dir, now := repo.Commit(tree{"a": "1"}), t.TempDir(), time.Now()
	c := newCache(t, Options{Dir: dir})
	wantRevision(t, c, Request{URL: repo.URL, Credentials: secret("username", "bot\n", "password", "right\n")}, head)
	for _, c := range []*Cache{c, newCache(t, Options{Dir: dir})} {
		for _, creds := range []map[string][]byte{nil, secret("username", "bot", "password", "wrong"), secret("username", "botright")} {
			wantFailure(t, c, Request{URL: repo.URL, Credentials: creds, NotBefore: now}, "401")
			wantFailure(t, c, Request{URL: repo.URL, Credentials: creds, Ref: head}, "401")
		}
	}
}

func savedCopies(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "*"+savedSuffix)))
}

func TestACachedCommitNeedsNoNetworkAfterARestart(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, repo *gittest.Repo, req Request) {
		options := Options{Dir: t.TempDir()}
		c := newCache(t, options)
		applied := wantRevision(t, c, req, repo.Commit(tree{"a": "1", "large": noise(1, 100<<10)})).Revision
		wantRevision(t, c, req, repo.Commit(tree{"a": "broken"}))
		before := repo.Server.Counts()

		c = newCache(t, options)
		wantFiles(t, wantRevision(t, c, at(req, applied), applied), tree{"a": "1", "large": noise(1, 100<<10)})
		if repo.Server.Counts().Requests() != before.Requests() {
			t.Error("the server was asked")
		}
		wantRevision(t, newCache(t, options), req, repo.Commit(tree{"a": "2"}))
		if n := repo.Server.Counts().Bytes - before.Bytes; n > 4<<10 {
			t.Errorf("the next commit took %d bytes", n)
		}
	})
}

func TestASnapshotOutlivesDamageToTheCacheFolderWhichThenHeals(t *testing.T) {
	repo := gittest.New(t)
	files, req := tree{"a/b": noise(1, 3000), "c": noise(2, 3000)}, Request{URL: repo.URL}
	head := repo.Commit(files)
	for name, damage := range map[string]func(saved string){
		"wiped":       func(saved string) { check(os.RemoveAll(filepath.Dir(saved))) },
		"cut":         func(saved string) { check(os.Truncate(saved, 4000)) },
		"overwritten": func(saved string) { check(os.WriteFile(saved, []byte(noise(3, 9000)), 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Dir: t.TempDir()}
			c := newCache(t, options)
			snapshot := wantRevision(t, c, req, head)
			damage(savedCopies(options.Dir)[0])
			wantFiles(t, snapshot, files)
			wantRevision(t, c, req, head)
			before := repo.Server.Counts()
			if wantFiles(t, wantRevision(t, newCache(t, options), at(req, head), head), files); repo.Server.Counts().Requests() != before.Requests() {
				t.Error("the poll did not save the commit again")
			}
		})
	}
}

func TestNoDamagedByteOnDiskYieldsAWrongOrPartialTree(t *testing.T) {
	repo := gittest.New(t)
	files, options, req := tree{"a/b": "some text", "c": "other text"}, Options{Dir: t.TempDir()}, Request{URL: repo.Dir, AllowLocal: true}
	head := repo.Commit(files)
	wantRevision(t, newCache(t, options), req, head)
	saved := savedCopies(options.Dir)[0]
	sound := string(must(os.ReadFile(saved)))
	for i := range len(sound) {
		damaged := []byte(sound)
		damaged[i] ^= 1 << (i % 8)
		check(os.WriteFile(saved, damaged, 0o600))
		wantFiles(t, wantRevision(t, newCache(t, options), at(req, head), head), files)
	}
}

func storeOf(c *Cache, req Request) *store {
	return must(c.repository(must(parseAddress(req.URL)), req.Credentials)).store
}

func TestAFileDamagedUnderASnapshotIsAnErrorUntilTheNextPoll(t *testing.T) {
	repo := gittest.New(t)
	files, c, req := tree{"a": noise(1, 5000), "b": "2"}, newCache(t, Options{}), Request{URL: repo.URL}
	wantRevision(t, c, req, repo.Commit(files))
	head := repo.Commit(nil) // The server will think that the client has the file from the first commit.
	snapshot, objects := wantRevision(t, c, req, head), storeOf(c, req)
	place, _ := objects.find(must(filesOf(snapshot).find("a", true)).hash)
	must(objects.log.WriteAt([]byte("rot"), place.offset+100))

	for range 2 {
		_, err := fs.ReadFile(snapshot.FS, "a")
		wantError(t, err, "damaged")
	}
	wantRevision(t, c, req, head)
	wantFiles(t, snapshot, files)
}

func TestEvictsARepositoryThatIsNeitherAskedForNorHeld(t *testing.T) {
	repo, dir := gittest.New(t), t.TempDir()
	head, c := repo.Commit(tree{"a": "1"}), newCache(t, Options{Dir: dir})
	held := wantRevision(t, c, Request{URL: repo.URL}, head).FS
	wantRevision(t, c, Request{URL: repo.URL, Credentials: secret("password", "since rotated")}, head)
	check(os.WriteFile(filepath.Join(dir, "earlier"+savedSuffix), nil, 0o600))
	check(os.WriteFile(filepath.Join(dir, "the user's"), nil, 0o600))

	wantLeft := func(after time.Duration, want int) {
		t.Helper()
		c.evictUnused(time.Now().Add(after))
		runtime.GC()
		c.evictUnused(time.Now().Add(after + sweepEvery))
		if left := must(os.ReadDir(dir)); len(left) != want {
			t.Fatalf("after %s there are %v", after, left)
		}
	}
	wantLeft(idleAfter/2, 4)
	wantLeft(2*idleAfter, 3)
	wantLeft(2*abandonedAfter, 2)
	runtime.KeepAlive(held)
	wantLeft(3*abandonedAfter, 1)
}
