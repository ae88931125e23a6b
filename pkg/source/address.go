package source

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// address is a parsed repository URL.
type address struct {
	scheme     string // http, https, ssh or file
	user       *url.Userinfo
	host, port string // port is empty for the scheme's default
	path       string // escaped for http and https
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22"}

// errBadURL does not quote the URL: where one does not parse, nobody can tell which part is a password.
var errBadURL = errors.New("the Git URL is not valid; write https://host/path, ssh://user@host/path or user@host:path, " +
	"with no query, with passwords in the Secret, and with an @ in the path as %40")

func parseAddress(raw string) (address, error) {
	raw = strings.TrimSpace(raw)
	beforeColon, _, hasColon := strings.Cut(raw, ":")
	switch {
	case raw == "" || strings.ContainsFunc(raw, unicode.IsControl):
		return address{}, errBadURL
	case strings.Contains(raw, "://"):
		return parseURL(raw)
	case hasColon && !strings.Contains(beforeColon, "/") && filepath.VolumeName(raw) == "":
		return parseSCP(raw)
	}
	return address{scheme: "file", path: raw}, nil
}

func parseURL(raw string) (address, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" || strings.ContainsAny(raw, "?#") {
		return address{}, errBadURL
	}
	a := address{scheme: u.Scheme, user: u.User, host: strings.ToLower(u.Hostname()), port: u.Port(), path: u.Path}
	switch u.Scheme {
	case "file":
		if a.host != "" && a.host != "localhost" || a.path == "" {
			return address{}, errors.New("a file URL needs an absolute path, as in file:///srv/repo.git")
		}
		return address{scheme: "file", path: a.path}, nil
	case "http", "https":
		a.path = u.EscapedPath()
	case "ssh", "git+ssh":
		a.scheme = "ssh"
	default:
		return address{}, fmt.Errorf("the URL scheme %q is not supported; use https:// or ssh://", u.Scheme)
	}
	// An @ after the host is most likely the end of a password that holds a slash.
	if a.host == "" || strings.Contains(u.EscapedPath(), "@") {
		return address{}, errBadURL
	}
	if a.port == defaultPorts[a.scheme] {
		a.port = ""
	}
	a.path = strings.TrimRight(a.path, "/")
	return a, nil
}

func parseSCP(raw string) (address, error) {
	login, repo, bracketed := strings.Cut(raw, "]:")
	if !bracketed {
		login, repo, _ = strings.Cut(raw, ":")
	}
	a := address{scheme: "ssh", path: strings.TrimRight(repo, "/")}
	if at := strings.LastIndex(login, "@"); at >= 0 {
		a.user, login = url.User(login[:at]), login[at+1:]
	}
	a.host = strings.ToLower(strings.TrimPrefix(login, "["))
	if a.host == "" || a.path == "" || strings.Contains(a.path, "@") || strings.Contains(a.user.Username(), ":") {
		return address{}, errBadURL
	}
	return a, nil
}

func (a address) isLocal() bool { return a.scheme == "file" }

func (a address) hostPort() string {
	return net.JoinHostPort(a.host, cmp.Or(a.port, defaultPorts[a.scheme]))
}

// String leaves the user out too, because a token can stand in its place.
func (a address) String() string {
	if !a.isLocal() {
		return a.format(nil)
	}
	if at := strings.LastIndex(a.path, "@"); at >= 0 {
		return "…" + a.path[at:] // It may be a mistyped URL with a password.
	}
	return a.path
}

// format gives text that parseAddress reads back.
func (a address) format(user *url.Userinfo) string {
	if a.isLocal() {
		return a.path
	}
	authority := strings.TrimSuffix(net.JoinHostPort(a.host, a.port), ":")
	if user != nil {
		authority = user.String() + "@" + authority
	}
	if a.scheme == "ssh" && a.port == "" && !strings.HasPrefix(a.path, "/") {
		return authority + ":" + a.path
	}
	return a.scheme + "://" + authority + a.path
}

// blame names the repository in an error that does not name a commit.
func (a address) blame(err error) error {
	if _, refused := errors.AsType[*CommitError](err); refused {
		return err
	}
	return fmt.Errorf("%s: %w", a, err)
}

// resolve reads a submodule's URL, which may be relative to a.
func (a address) resolve(raw string) (address, error) {
	if !strings.HasPrefix(raw, "./") && !strings.HasPrefix(raw, "../") {
		return parseAddress(raw)
	}
	if a.isLocal() {
		return address{scheme: "file", path: filepath.Join(a.path, raw)}, nil
	}
	a.path = path.Join(a.path, raw)
	return parseAddress(a.format(a.user))
}

// SameRepo reports whether two URLs name one repository, over HTTP(S) or SSH. It
// disregards the user, the port, a final .git, and case, as the large hosts do. It
// errs towards yes, so it can choose what to poll or wait for, but not whom to trust.
func SameRepo(a, b string) bool {
	x, errX := parseAddress(a)
	y, errY := parseAddress(b)
	return errX == nil && errY == nil && x.identity() == y.identity()
}

func (a address) identity() string {
	if a.isLocal() {
		return "file:" + strings.TrimSuffix(strings.TrimSuffix(filepath.Clean(a.path), ".git"), "/")
	}
	host, name := a.host, a.path
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	name = strings.TrimSuffix(strings.ToLower(path.Clean("/"+name)), ".git")
	// Bitbucket Data Center and Azure DevOps have other paths over SSH than over
	// HTTPS, and several hosts serve SSH under a name of its own.
	name = strings.Replace(strings.TrimPrefix(name, "/scm/"), "/_git/", "/", 1)
	if host == "ssh.dev.azure.com" {
		name = strings.TrimPrefix(name, "/v3/")
	}
	host = strings.TrimPrefix(strings.TrimPrefix(host, "ssh."), "altssh.")
	return host + "/" + strings.TrimPrefix(name, "/")
}
