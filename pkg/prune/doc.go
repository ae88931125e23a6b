// Package prune remembers which objects a Sync has applied, decides which of them may be deleted, and deletes them.
//
// An object is deleted only if it is in the Inventory and still bears the Sync's owner mark, with its UID and
// resourceVersion as preconditions. Judge holds the guards, as a pure function. The package knows nothing of Git or
// rendering.
package prune
