package source

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"errors"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// packOf takes a delta against the blob "base", and objects of under 16 bytes.
func packOf(delta string, blobs ...string) *bytes.Buffer {
	pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00")
	pack.WriteByte(byte(1 + len(blobs)))
	add := func(kind plumbing.ObjectType, base []byte, content string) {
		pack.Write(append([]byte{byte(kind)<<4 | byte(len(content))}, base...))
		w := zlib.NewWriter(pack)
		must(w.Write([]byte(content)))
		check(w.Close())
	}
	base := plumbing.ComputeHash(plumbing.BlobObject, []byte("base"))
	add(plumbing.REFDeltaObject, base[:], delta)
	for _, blob := range blobs {
		add(plumbing.BlobObject, nil, blob)
	}
	sum := sha1.Sum(pack.Bytes())
	pack.Write(sum[:])
	return pack
}

func TestADeltaMayComeBeforeItsBaseButMustFitIt(t *testing.T) {
	const sound = "\x04\x05" + "\x91\x01\x03" + "\x02!!" // from 4 bytes to 5: copy 3 at offset 1, then add 2
	unpack := func(pack *bytes.Buffer) (*batch, error) {
		s := newStore(filepath.Join(t.TempDir(), "saved"), 1<<20)
		check(s.open())
		objects := s.begin(s.limit)
		return objects, readPack(t.Context(), pack, objects)
	}
	if _, ok := must(unpack(packOf(sound, "base"))).find(plumbing.ComputeHash(plumbing.BlobObject, []byte("ase!!"))); !ok {
		t.Error("the delta gave the wrong object")
	}
	if _, err := unpack(packOf(sound, "other")); !errors.Is(err, errMissing) {
		t.Errorf("with no base: %v", err)
	}
	for delta, phrase := range (tree{
		"\x05\x01\x01x":             "malformed delta",
		"\x04\x03\x91\x02\x03":      "malformed delta",
		"\x04\x03\x03x":             "malformed delta",
		"\x04\x01\x00":              "malformed delta",
		"\x04\x03\x01x":             "not the 3 bytes",
		"\x04\x01\x02xx":            "not the 1 bytes",
		"\x04\xff\xff\xff\x7f\x01x": "repo size limit",
	}) {
		_, err := unpack(packOf(delta, "base"))
		wantError(t, err, phrase)
	}
}
