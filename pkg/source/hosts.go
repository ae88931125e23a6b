package source

import (
	"fmt"
	"strings"
)

// visit is a host, and the part that it plays in a request.
type visit struct{ role, host string }

// checkHosts fails on the first host that allow turns down.
func checkHosts(allow func(string) bool, visits ...visit) error {
	for _, v := range visits {
		if allow != nil && !allow(v.host) {
			return fmt.Errorf("%s %q %w", v.role, v.host, errHostRefused)
		}
	}
	return nil
}

// hostGuard applies one request's AllowHost and notes what it was asked, so that
// a request that shares the result can put the same questions to its own.
type hostGuard struct {
	allow func(string) bool
	asked []visit
}

func (g *hostGuard) check(role, host string) error {
	v := visit{role, strings.ToLower(host)}
	g.asked = append(g.asked, v)
	return checkHosts(g.allow, v)
}
