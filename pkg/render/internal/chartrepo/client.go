// Package chartrepo downloads charts from HTTP repositories and OCI registries.
//
// Every request, redirected or not, passes the host rule. A credential goes to its own host and to
// the token service that a registry there names. A download is cached for its credentials alone.
package chartrepo

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/syncd-dev/syncd/pkg/render/internal/manifest"
)

// A Client downloads for one Sync.
type Client struct {
	Credentials []map[string][]byte
	AllowHost   func(host string) bool
	CacheDir    string
	MaxSize     int64 // of an index or an archive
	MaxMemory   int64 // for parsing an index
}

// A repository holds the versions of one chart.
type repository interface {
	versions(ctx context.Context) ([]string, error)
	download(ctx context.Context, version string) ([]byte, error)
}

// Allowed reports whether the host rule lets a repository be contacted.
func (c Client) Allowed(repo string) bool {
	address, err := url.Parse(repo)
	return err == nil && c.checkHost(address) == nil
}

func (c Client) checkHost(address *url.URL) error {
	if c.AllowHost != nil && !c.AllowHost(strings.ToLower(address.Hostname())) {
		return fmt.Errorf("the host %s is not allowed; ask the operator to add it to tenants.allowedHosts, or put the chart in charts/", address.Hostname())
	}
	return nil
}

// Fetch returns the archive of a chart at a version, or at the highest one in a range.
func (c Client) Fetch(ctx context.Context, repo, name, version string) ([]byte, error) {
	address, err := url.Parse(repo)
	if err != nil || address.Host == "" || address.Scheme != "oci" && address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the repository %q is no https://, http:// or oci:// URL; write its URL, since no helm repo list exists here", repo)
	}
	if err := c.checkHost(address); err != nil {
		return nil, err
	}
	cached := c.cache(repo, name)
	if archive, found := cached.get(version); found {
		return archive, nil
	}
	transport, err := c.newTransport(address.Scheme != "oci")
	if err != nil {
		return nil, err
	}
	defer transport.close()
	var source repository = &index{transport: transport, address: address, name: name}
	if address.Scheme == "oci" {
		if source, err = newRegistry(ctx, transport, address, name); err != nil {
			return nil, err
		}
	}
	if version, err = choose(ctx, source, version); err != nil {
		return nil, err
	}
	if archive, found := cached.get(version); found {
		return archive, nil
	}
	archive, err := source.download(ctx, version)
	if err == nil {
		cached.put(version, archive)
	}
	return archive, err
}

func choose(ctx context.Context, source repository, wanted string) (string, error) {
	if _, exact := source.(*registry); exact && isExact(wanted) {
		return wanted, nil // a registry need not allow listing
	}
	if wanted == "" {
		wanted = "*"
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", fmt.Errorf("%q is no version or range of versions; correct it", wanted)
	}
	versions, err := source.versions(ctx)
	if err != nil {
		return "", err
	}
	var best *semver.Version
	for _, text := range versions {
		if text == wanted {
			return text, nil
		}
		if version, err := semver.NewVersion(text); err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", fmt.Errorf("none of its %d versions there matches %q; check the name and the version", len(versions), wanted)
	}
	return best.Original(), nil
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

func (c Client) readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, c.MaxSize+1))
	if int64(len(data)) > c.MaxSize {
		return nil, c.tooLarge()
	}
	return data, err
}

func (c Client) tooLarge() error {
	return fmt.Errorf("the download is larger than %s; raise --max-file-size", manifest.Size(c.MaxSize))
}
