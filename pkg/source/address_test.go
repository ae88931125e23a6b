package source

import (
	"maps"
	"slices"
	"testing"
)

func TestSameRepoSeesThroughTheFormsOfAURL(t *testing.T) {
	groups := [][]string{
		{
			"https://git.example.com/team/shop.git", "http://bot:pass@GIT.example.com/Team/shop/", "git@git.example.com:team/shop.git",
			"ssh://git@git.example.com:7999/team/shop", "https://git.example.com/scm/team/shop.git", "ssh://git@ssh.git.example.com:443/team/shop",
		},
		{"https://git.example.com/team/shop2.git"},
		{"https://git.example.org/team/shop.git"},
		{"https://org@dev.azure.com/org/My%20Project/_git/shop", "git@ssh.dev.azure.com:v3/org/My%20Project/shop"},
		{"git@[::1]:shop.git", "http://[::1]:3000/shop"},
		{"/srv/shop", "file:///srv/shop/.git", "/srv/shop.git/"},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, a := range group {
				if b := other[0]; SameRepo(a, b) != (i == j) {
					t.Errorf("SameRepo(%q, %q) = %t", a, b, i != j)
				}
			}
		}
	}
	if SameRepo("", "") {
		t.Error("URLs that do not parse are the same")
	}
}

func TestASubmodulesURLAndCredentialsFollowFromItsParents(t *testing.T) {
	given := secret("password", "p", "identity", "i", "ca.crt", "c")
	all, public := []string{"ca.crt", "identity", "password"}, []string{"ca.crt"}
	for _, c := range []struct {
		parent, url, want string
		lent              []string
	}{
		{"https://example.com/a/b.git", "../c.git", "https://example.com/a/c.git", all},
		{"git@example.com:a/b.git", "../../d/c.git", "example.com:d/c.git", all},
		{"ssh://git@example.com:22/a/b", "./c", "ssh://example.com/a/b/c", all},
		{"https://example.com/a", "git@example.com:c", "example.com:c", all},
		{"git@example.com:a", "https://example.com/c", "https://example.com/c", all[:2]},
		{"https://example.com/a", "http://example.com/c", "http://example.com/c", public},
		{"https://example.com/a", "https://sub.example.com/c", "https://sub.example.com/c", public},
		{"git@example.com:a", "git@example.org:c", "example.org:c", public},
	} {
		parent := must(parseAddress(c.parent))
		addr := must(parent.resolve(c.url))
		if lent := slices.Sorted(maps.Keys(lend(given, parent, addr))); addr.String() != c.want || !slices.Equal(lent, c.lent) {
			t.Errorf("%s in %s is %s with %v", c.url, c.parent, addr, lent)
		}
	}
}
