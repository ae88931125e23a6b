package kustomize

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/syncd-dev/syncd/pkg/render/internal/job"
)

var (
	// remoteHost matches the forms that Kustomize takes for Git: a URL, user@host: and github.com/.
	remoteHost = regexp.MustCompile(`(?i)^(?:git::)?((?:https?|ssh|file)://[^/]*/|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])(.*)$`)
	// repositoryEnd matches a path up to the end of the repository's own, by each sign of it in turn.
	repositoryEnd = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]*)(.*)$`),
		regexp.MustCompile(`^(.*?)//(.*)$`),
		regexp.MustCompile(`^(.*?\.git)(/.*)?$`),
		regexp.MustCompile(`^([^/]+/[^/]+)(.*)$`),
	}
)

// parseRemote splits a remote base into its repository, ref and folder.
func parseRemote(entry string) (target job.Place, isRemote bool, err error) {
	address, query, _ := strings.Cut(entry, "?")
	match := remoteHost.FindStringSubmatch(address)
	if match == nil {
		return target, false, nil
	}
	host, rest := match[1], match[2]
	switch lower := strings.ToLower(host); {
	case strings.HasPrefix(lower, "file:"):
		return target, true, errors.New("a file:// base would be read from outside the repository; use a relative path")
	case strings.HasPrefix(lower, "github.com"):
		host = "https://github.com/"
	case strings.HasPrefix(lower, "ssh://git@github.com:") && strings.Trim(lower[len("ssh://git@github.com:"):], "0123456789") != "/":
		host, rest = "git@github.com:", host[len("ssh://git@github.com:"):]+rest
	case !strings.Contains(host, "://"):
		host = host[:len(host)-1] + ":"
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		// Kustomize would drop the pin without a word, and build the default branch.
		return target, true, errors.New("the part after ? does not parse; join parameters with &, and write % as %25")
	}
	for _, end := range repositoryEnd {
		if parts := end.FindStringSubmatch(rest); parts != nil && parts[1] != "" {
			repo := job.Repo{URL: host + parts[1], Ref: cmp.Or(values.Get("ref"), values.Get("version"))}
			return job.Place{Repo: repo, Path: path.Clean(strings.TrimLeft(parts[2], "/"))}, true, nil
		}
	}
	return target, true, errors.New("cannot tell the repository from the folder; put // between them")
}

func isURL(entry string) bool {
	return strings.HasPrefix(entry, "https://") || strings.HasPrefix(entry, "http://")
}

func namesFile(entry string) bool {
	address, err := url.Parse(entry)
	return err == nil && !strings.Contains(address.Path, "//") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(address.Path)))
}

func namesRepository(entry string) bool {
	address, err := url.Parse(entry)
	return err == nil && (address.Query().Has("ref") || slices.ContainsFunc(repositoryEnd[:3], func(end *regexp.Regexp) bool { return end.MatchString(address.Path) }))
}
