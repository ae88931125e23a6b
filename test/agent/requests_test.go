package agent_test

import (
	"slices"

	"github.com/syncd-dev/syncd/internal/testenv"
)

// requests returns a function that lists what the agent has asked since, watches and the canary aside.
func (w *world) requests() func(keep func(testenv.Request) bool) []testenv.Request {
	w.Helper()
	before, err := cluster.Requests()
	w.must(err)
	return func(keep func(testenv.Request) bool) []testenv.Request {
		after, err := cluster.Requests()
		w.must(err)
		return slices.DeleteFunc(slices.Clone(after[len(before):]), func(request testenv.Request) bool {
			return request.UserAgent != "syncd/"+w.ns || request.Verb == "watch" || request.Name == "canary" || !keep(request)
		})
	}
}

func anyRequest(testenv.Request) bool { return true }

// toObjects chooses the requests that concern one managed object.
func (w *world) toObjects(request testenv.Request) bool {
	return request.Resource != "" && request.Namespace != w.agentNS && request.Verb != "list" &&
		(request.Verb != "get" || request.Resource != "customresourcedefinitions" && request.Resource != "namespaces")
}

// quietAfterRestart checks that a restart over a synced cluster asks about no object and reports nothing.
func (w *world) quietAfterRestart() {
	w.Helper()
	w.noDrift()
	since := w.requests()
	w.restart()
	w.noDrift()
	if requests := since(w.toObjects); len(requests) > 0 {
		w.Errorf("a restart made requests about objects: %v", requests)
	}
}

func deletions(request testenv.Request) bool { return request.Verb == "delete" }
