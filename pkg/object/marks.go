package object

import (
	"hash/fnv"
	"strings"
)

// The marks on a managed object.
const (
	// FieldManager is the name under which syncd writes.
	FieldManager = "syncd"
	// ManagedLabel filters the watches. Its value is the Bucket of the owning Sync.
	ManagedLabel = "syncd.dev/managed"
	// OwnerAnnotation names the owning Sync and the object itself, so that a copy is recognised.
	OwnerAnnotation = "syncd.dev/owner"
	// LastAppliedAnnotation is kubectl's record of the manifest last applied.
	LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"
)

// Buckets is the number of values that ManagedLabel can take.
const Buckets = 256

// Bucket hashes a Sync, given as "namespace/name". The result is stored on objects and must never change.
func Bucket(sync string) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(sync))
	sum := hash.Sum32()
	return int((sum ^ sum>>8 ^ sum>>16 ^ sum>>24) % Buckets)
}

// OwnerMark is the value of OwnerAnnotation for an object of a Sync.
func OwnerMark(sync string, key Key) string { return sync + ":" + key.ID() }

// Owner returns the Sync that a mark names, or "" if the mark was copied from another object.
func Owner(mark string, key Key) string {
	sync, id, _ := strings.Cut(mark, ":")
	if id != key.ID() {
		return ""
	}
	return sync
}
