package gittest

import "testing"

// New returns an empty repository on a server of its own, which takes at most one
// Options. Any failure ends the test.
func New(t testing.TB, options ...Options) *Repo {
	t.Helper()
	repo, err := NewServer(t, options...).NewRepo("repo")
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// NewServer starts a Server that stops with the test. It takes at most one Options.
func NewServer(t testing.TB, options ...Options) *Server {
	t.Helper()
	var o Options
	if len(options) > 0 {
		o = options[0]
	}
	if o.OnError == nil {
		o.OnError = func(err error) { t.Fatal(err) }
	}
	server, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}
