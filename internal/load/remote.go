package load

import (
	"context"
	"io/fs"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/syncd-dev/syncd/pkg/source"
)

// remote fetches what a kustomization names, from the hosts that both the Sync and the operator allow.
type remote struct {
	loader *Loader
	hosts  []string
	own    source.Request
}

func (r remote) allow(host string) bool {
	operator := r.loader.AllowHost()
	return matchesHost(r.hosts, host) && (operator == nil || operator(host))
}

func (r remote) Git(ctx context.Context, url, ref string) (fs.FS, error) {
	request := source.Request{URL: url, Ref: ref, AllowHost: r.allow}
	if sameServer(url, r.own.URL) {
		request.Credentials = r.own.Credentials
	}
	snapshot, err := r.loader.Sources.Fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	return snapshot.FS, nil
}

func (r remote) File(ctx context.Context, url string) ([]byte, error) {
	return r.loader.Sources.Download(ctx, url, r.allow)
}

func sameServer(a, b string) bool {
	first, firstErr := transport.NewEndpoint(a)
	second, secondErr := transport.NewEndpoint(b)
	return firstErr == nil && secondErr == nil &&
		first.Protocol == second.Protocol && strings.EqualFold(first.Host, second.Host) && first.Port == second.Port
}
