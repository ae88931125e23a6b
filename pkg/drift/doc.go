// Package drift notices that live objects have changed, and says who changed them.
//
// An Informer caches one kind and reports its changes. Handlers put keys on a Queue, whose workers read the cache.
// Edits groups what differs by the write that caused it, and a Fight backs off from another controller.
// The package knows nothing of Git or rendering.
package drift
