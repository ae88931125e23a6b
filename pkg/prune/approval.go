package prune

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncd-dev/syncd/pkg/object"
)

// Request is a deletion that waits for approval.
type Request struct {
	Key    object.Key
	UID    types.UID
	Since  int64
	Reason string
}

// Digest names a set of requests, in whatever order. It is empty for none.
func Digest(requests []Request) string {
	if len(requests) == 0 {
		return ""
	}
	lines := make([]string, len(requests))
	for i, request := range requests {
		lines[i] = fmt.Sprintf("%q %s %d", request.Key.ID(), request.UID, request.Since)
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))[:16]
}
