package testenv

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"sync"
)

// Request is one request that the API server answered.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is empty for discovery and other paths that name none.
	Group, Resource, Subresource string
	Namespace, Name              string
	URI, UserAgent               string
	// As is the user that the request impersonated, if any.
	As     string
	Code   int
	DryRun bool
}

// IsWrite reports whether the request asked for a change, and not as a dry run.
func (r Request) IsWrite() bool {
	return !r.DryRun && slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code) }

// Requests lists all that Options.AuditUser has asked since Start, in the order of
// the answers; a watch counts when it opens. It waits for the log to catch up, so
// every request that reached the server before the call is there. Each result
// starts with the one before it: after[len(before):] is what happened in between.
func (c *Cluster) Requests() ([]Request, error) {
	a := c.audit
	if a.user == "" {
		return nil, errors.New("the cluster keeps no audit log; set Options.AuditUser")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	// The server logs the arrival of a request before it handles it, but the answer
	// only after sending it.
	if err := a.read(); err != nil {
		return nil, err
	}
	cutoff := a.offset
	err := Await(context.Background(), "the audit log", func() error {
		if err := a.read(); err != nil {
			return err
		}
		for id, offset := range a.pending {
			if offset <= cutoff {
				return fmt.Errorf("request %s has no answer", id)
			}
		}
		return nil
	})
	return slices.Clone(a.answered), err
}

// auditLog follows the API server's audit file.
type auditLog struct {
	user, path string

	mu       sync.Mutex
	offset   int64
	pending  map[string]int64 // by audit ID, where each unanswered request was logged
	answered []Request
}

type auditEvent struct {
	AuditID, Stage, Verb, RequestURI, UserAgent string
	ImpersonatedUser                            struct{ Username string }
	ObjectRef                                   struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus                              struct{ Code int }
	// RequestObject is logged for deletions, which carry their options in the body.
	RequestObject struct{ DryRun []string }
}

func (a *auditLog) policy() []byte {
	return fmt.Appendf(nil, `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: Request, users: [%[1]q], verbs: [delete, deletecollection]}
- {level: Metadata, users: [%[1]q]}
`, a.user)
}

// abandonPending forgets the requests that a killed server will never answer.
func (a *auditLog) abandonPending() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.user == "" {
		return nil
	}
	if err := a.read(); err != nil {
		return err
	}
	clear(a.pending)
	return os.Truncate(a.path, a.offset) // The kill may have cut the last line short.
}

func (a *auditLog) read() error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return fmt.Errorf("%s at byte %d: %w", a.path, a.offset, err)
		}
		a.offset += int64(len(line))
		a.record(event)
	}
}

func (a *auditLog) record(e auditEvent) {
	if a.pending == nil {
		a.pending = map[string]int64{}
	}
	if e.Stage == "RequestReceived" {
		a.pending[e.AuditID] = a.offset
		return
	}
	if _, ok := a.pending[e.AuditID]; !ok {
		return // The end of a watch, which was counted when it opened.
	}
	delete(a.pending, e.AuditID)
	uri, err := url.ParseRequestURI(e.RequestURI)
	a.answered = append(a.answered, Request{
		Verb: e.Verb, Group: e.ObjectRef.APIGroup, Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource,
		Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name, URI: e.RequestURI, UserAgent: e.UserAgent,
		As: e.ImpersonatedUser.Username, Code: e.ResponseStatus.Code,
		DryRun: len(e.RequestObject.DryRun) > 0 || err == nil && uri.Query().Has("dryRun"),
	})
}
