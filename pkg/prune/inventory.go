package prune

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"sync"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/syncd-dev/syncd/pkg/object"
)

// chunkSize keeps a Secret far below its cap of 1 MiB, and the write for a small commit small.
const chunkSize = 500

// Inventory is one Sync's memory. Changes take effect in memory, and last once Save has returned. It is safe for
// concurrent use.
//
// An entry stays in the chunk that it was first put in. No write ever spans two chunks, so each is valid by itself
// whenever the process stops.
type Inventory struct {
	sync    string
	secrets corev1client.SecretInterface // nil keeps the inventory in memory
	hashKey []byte
	stored  bool

	saving sync.Mutex

	mu      sync.RWMutex
	header  json.RawMessage
	entries map[object.Key]*placed
	chunks  []*chunk // the first also holds the header
}

type placed struct {
	Entry
	chunk *chunk
}

type chunk struct {
	number  int
	size    int
	dirty   bool
	version string // of its Secret; empty if there is none
}

// NewInventory returns an empty inventory that is never stored.
func NewInventory(sync string) *Inventory {
	return &Inventory{sync: sync, hashKey: []byte(rand.Text()), entries: map[object.Key]*placed{}, chunks: []*chunk{{}}}
}

// Stored reports whether the cluster held any of the inventory when it was loaded.
func (inv *Inventory) Stored() bool { return inv.stored }

// Hash is keyed, so that a hash tells nothing about a secret value without the inventory.
func (inv *Inventory) Hash(parts ...[]byte) string {
	mac := hmac.New(sha256.New, inv.hashKey)
	for _, part := range parts {
		mac.Write(part)
		mac.Write([]byte{0})
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:12])
}

// Get returns the entry of an object.
func (inv *Inventory) Get(key object.Key) (Entry, bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	if found := inv.entries[key]; found != nil {
		return found.Entry, true
	}
	return Entry{Key: key}, false
}

// Select returns the entries that match, in no order. The function must not call the inventory.
func (inv *Inventory) Select(match func(*Entry) bool) []Entry {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	var entries []Entry
	for _, found := range inv.entries {
		if match(&found.Entry) {
			entries = append(entries, found.Entry)
		}
	}
	return entries
}

// Add adds an entry unless its object has one, and reports whether it did.
func (inv *Inventory) Add(entry Entry) bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.entries[entry.Key] != nil {
		return false
	}
	inv.place(entry, inv.chunkWithRoom()).dirty = true
	return true
}

func (inv *Inventory) place(entry Entry, in *chunk) *chunk {
	inv.entries[entry.Key] = &placed{entry, in}
	in.size++
	return in
}

func (inv *Inventory) chunkWithRoom() *chunk {
	for _, candidate := range inv.chunks {
		if candidate.size < chunkSize {
			return candidate
		}
	}
	return inv.chunk(len(inv.chunks))
}

func (inv *Inventory) chunk(number int) *chunk {
	for len(inv.chunks) <= number {
		inv.chunks = append(inv.chunks, &chunk{number: len(inv.chunks)})
	}
	return inv.chunks[number]
}

// Update changes the entry of an object, if there is one, and reports whether that made a difference.
// The function must replace Accepted rather than write to it.
func (inv *Inventory) Update(key object.Key, change func(*Entry)) bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	found := inv.entries[key]
	if found == nil {
		return false
	}
	before := found.Entry
	change(&found.Entry)
	changed := !reflect.DeepEqual(before, found.Entry)
	found.chunk.dirty = found.chunk.dirty || changed
	return changed
}

// Forget drops the entry of an object that is gone, kept or handed over.
func (inv *Inventory) Forget(key object.Key) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if found := inv.entries[key]; found != nil {
		delete(inv.entries, key)
		found.chunk.size--
		found.chunk.dirty = true
	}
}

// Header returns what the caller keeps beside the entries, or nil. It must not be changed.
func (inv *Inventory) Header() json.RawMessage {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.header
}

// SetHeader replaces the header, which is saved after the entries.
func (inv *Inventory) SetHeader(header json.RawMessage) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if !bytes.Equal(inv.header, header) {
		inv.header, inv.chunks[0].dirty = header, true
	}
}
