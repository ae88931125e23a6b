// Package engine keeps the objects of one Sync equal to a rendered commit. It wires together packages apply, drift and
// prune, and knows nothing of Git or of the Sync resource's life.
//
// Each declared object has a slot, which holds the manifest in force. A rollout moves slots to a new commit, pass by
// pass, and a watch event has one slot examined. Both go through the same update, under the slot's lock, so repair
// goes on during a rollout and from the last good manifest after a failed one.
//
// A pass never waits for long. It returns what it waits for, and runs again when that changes.
package engine
