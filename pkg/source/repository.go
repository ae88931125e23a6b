package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// transport reaches one repository. It serves one caller at a time.
type transport interface {
	list(context.Context, *hostGuard) (*listing, error)
	fetch(context.Context, *hostGuard, packRequest, *batch) error
	// release ends whatever list left open for a fetch.
	release()
}

func newTransport(addr address, creds credentials) (transport, error) {
	switch addr.scheme {
	case "file":
		return localTransport(addr.path), nil
	case "ssh":
		return newSSHTransport(addr, creds)
	}
	return newHTTPTransport(addr, creds)
}

const (
	// retryLastingAfter is how long a failure stands that only a change in Git can mend.
	retryLastingAfter = time.Hour
	// Every cloneEvery-th try in a row offers no commits, in case those are what the server trips over.
	cloneEvery = 4
)

// attempt is one use of the network, which later requests may share.
type attempt struct {
	started time.Time
	hosts   []visit
	err     error
}

// serves reports whether a request must take this attempt's outcome instead of making its own.
func (a attempt) serves(req Request) bool {
	if errors.Is(a.err, errHostRefused) && checkHosts(req.AllowHost, a.hosts...) == nil {
		return false
	}
	return !a.started.IsZero() && (!a.started.Before(req.NotBefore) || a.lasting())
}

func (a attempt) lasting() bool {
	return errors.Is(a.err, errTooLarge) || errors.Is(a.err, errNoSuchHash)
}

func (a attempt) outcome(req Request) error {
	if err := checkHosts(req.AllowHost, a.hosts...); err != nil {
		return err
	}
	return a.err
}

// repository is one URL as seen with one set of credentials.
type repository struct {
	store   *store
	timeout time.Duration
	used    time.Time // guarded by Cache.mu

	// turn is a lock that can be waited for under a context. It guards the fields
	// below, and is held by the one goroutine that may write to the store.
	turn      chan struct{}
	transport transport
	listed    attempt
	listing   *listing
	failed    map[target]attempt
	failures  int // fetches that failed in a row
}

func newRepository(via transport, objects *store, timeout time.Duration) *repository {
	return &repository{
		store: objects, timeout: timeout, transport: via,
		turn: make(chan struct{}, 1), failed: map[target]attempt{},
	}
}

func (r *repository) checkout(ctx context.Context, want selector, req Request) (*checkout, error) {
	if err := r.store.open(); err != nil {
		return nil, err
	}
	if at, _ := r.store.find(want.pinned); at.kind == plumbing.CommitObject {
		if commit, err := r.store.checkout(want.pinned); !errors.Is(err, errMissing) {
			return commit, err
		}
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer r.transport.release()

	t, err := r.resolve(ctx, want, req)
	if err != nil {
		return nil, err
	}
	commit, err := r.obtain(ctx, t, req)
	if _, refused := errors.AsType[refusal](err); !refused {
		return commit, err
	}
	// The ref may have moved between the listing and the fetch.
	relist := req
	relist.NotBefore = r.failed[t].started
	if moved, listErr := r.resolve(ctx, want, relist); listErr == nil && moved != t {
		return r.obtain(ctx, moved, req)
	}
	return nil, err
}

func (r *repository) resolve(ctx context.Context, want selector, req Request) (target, error) {
	if !r.listed.serves(req) {
		var fresh *listing
		listed := try(req, func(guard *hostGuard) error {
			return within(ctx, r.timeout, func(ctx context.Context) (err error) {
				fresh, err = r.transport.list(ctx, guard)
				return err
			})
		})
		// One caller's cancellation is not the others' failure.
		if ctx.Err() != nil {
			return target{}, ctx.Err()
		}
		if r.listed = listed; listed.err == nil {
			r.forgetFailures(fresh)
			r.listing = fresh
		}
	}
	if err := r.listed.outcome(req); err != nil {
		return target{}, err
	}
	return r.listing.resolve(want)
}

// forgetFailures drops the old ones, and the vain searches of a history that has since changed.
func (r *repository) forgetFailures(fresh *listing) {
	if len(r.failed) == 0 {
		return
	}
	changed := !slices.Equal(r.listing.tips(), fresh.tips())
	maps.DeleteFunc(r.failed, func(t target, a attempt) bool {
		return time.Since(a.started) > retryLastingAfter || changed && t.tip.IsZero()
	})
}

func try(req Request, operation func(*hostGuard) error) attempt {
	started, guard := time.Now(), &hostGuard{allow: req.AllowHost}
	err := operation(guard)
	return attempt{started: started, hosts: guard.asked, err: err}
}

func (r *repository) obtain(ctx context.Context, t target, req Request) (*checkout, error) {
	commit, err := r.store.checkout(t.commit)
	if !errors.Is(err, errMissing) {
		return commit, err
	}
	if earlier := r.failed[t]; earlier.serves(req) {
		return nil, earlier.outcome(req)
	}
	fetched := try(req, func(guard *hostGuard) error {
		commit, err = r.fetch(ctx, guard, t)
		if t.tip.IsZero() && r.worthSearching(ctx, err) {
			commit, err = r.search(ctx, guard, t.commit)
		}
		return explainFetch(t, err)
	})
	switch {
	case fetched.err == nil:
		r.failures = 0
		delete(r.failed, t)
	case ctx.Err() == nil:
		r.failures++
		r.failed[t] = fetched
	}
	return commit, fetched.err
}

func explainFetch(t target, err error) error {
	_, named := errors.AsType[*CommitError](err)
	switch {
	case err == nil || named:
		return err
	case errors.Is(err, errTooLarge):
		return &CommitError{Revision: t.commit.String(), Err: err}
	case t.tip.IsZero() && notOurRef(err):
		return fmt.Errorf("commit %s: %s", t.commit, errNoSuchHash.Error())
	}
	return fmt.Errorf("commit %s: %w", t.commit, err)
}

func notOurRef(err error) bool {
	text, _ := errors.AsType[refusal](err)
	return strings.Contains(string(text), "not our ref")
}

// fetch asks for one commit with no history, as a difference from those in the store.
func (r *repository) fetch(ctx context.Context, guard *hostGuard, t target) (*checkout, error) {
	request := packRequest{server: r.listing, wants: []plumbing.Hash{t.tip}, depth: 1}
	if t.tip.IsZero() {
		request.wants[0] = t.commit
	}
	if r.failures%cloneEvery != cloneEvery-1 {
		request.haves = r.store.recentExcept(t.commit)
	}
	commit, err := r.receive(ctx, guard, request, t.commit)
	_, refused := errors.AsType[refusal](err)
	if len(request.haves) > 0 && (errors.Is(err, errMissing) || refused && !notOurRef(err)) {
		request.haves = nil
		return r.receive(ctx, guard, request, t.commit)
	}
	return commit, err
}

// worthSearching tells a server that will not hand out a commit by its hash from one that lacks it.
func (r *repository) worthSearching(ctx context.Context, err error) bool {
	_, named := errors.AsType[*CommitError](err)
	_, refused := errors.AsType[refusal](err)
	return (refused || errors.Is(err, errRejected)) && !named && ctx.Err() == nil &&
		!r.listing.offers(capAnyCommit) && len(r.listing.tips()) > 0
}

// search fetches ever more of the history, until the commit is in it.
func (r *repository) search(ctx context.Context, guard *hostGuard, hash plumbing.Hash) (*checkout, error) {
	for _, depth := range []int{16, 256, 0} {
		request := packRequest{server: r.listing, wants: r.listing.tips(), depth: depth}
		commit, err := r.receive(ctx, guard, request, hash)
		if errors.Is(err, errTooLarge) {
			return nil, fmt.Errorf("the server sends it only with the history after it, so put a tag on it: with that history, %w", err)
		}
		if !errors.Is(err, errMissing) {
			r.store.compactSoon()
			return commit, err
		}
	}
	return nil, errNoSuchHash
}

// receive adds the answer to the store, unless it is cut short or lacks the commit.
func (r *repository) receive(ctx context.Context, guard *hostGuard, request packRequest, hash plumbing.Hash) (*checkout, error) {
	objects := r.store.begin(r.store.limit)
	err := within(ctx, r.timeout, func(ctx context.Context) error {
		return r.transport.fetch(ctx, guard, request, objects)
	})
	if _, found := objects.find(hash); err == nil && !found {
		err = errMissing
	}
	if err == nil {
		err = objects.commit()
	}
	if err != nil {
		objects.discard()
		return nil, err
	}
	return r.store.checkout(hash)
}

// tidy compacts and saves the store. If another request has the turn, that one will.
func (r *repository) tidy() {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		r.store.compactIfGrown()
		r.store.save()
	default:
	}
}
