package source

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
)

// A record in the log is a byte for the object's kind, eight for its size, and its
// content. Its hash is computed, never stored, so a damaged record cannot pass for a sound one.
const recordHeaderBytes = 9

// batch appends objects to a store's log. Readers see none of them before commit.
type batch struct {
	store       *store
	out         *bufio.Writer
	end         int64
	index       map[plumbing.Hash]location
	limit, used int64
	buffer      []byte
}

func (s *store) begin(limit int64) *batch {
	return &batch{
		store: s, out: bufio.NewWriterSize(logWriter{io.NewOffsetWriter(s.log, s.size)}, 64<<10), end: s.size,
		index: map[plumbing.Hash]location{}, limit: limit, buffer: make([]byte, 32<<10),
	}
}

// logWriter tells a full disk from the network errors that come the same way.
type logWriter struct{ io.Writer }

func (w logWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = diskError(pathErr.Err) // The log's name is gone, and would only mislead.
	}
	return n, err
}

// addFrom appends the object that content holds, which must be size bytes long.
func (b *batch) addFrom(kind plumbing.ObjectType, size int64, content io.Reader) (plumbing.Hash, error) {
	if kind < plumbing.CommitObject || kind > plumbing.TagObject || size < 0 {
		return plumbing.ZeroHash, errors.New("a Git object has a malformed header")
	}
	if weight(size) > b.limit-b.used {
		return plumbing.ZeroHash, tooLarge(b.limit)
	}
	b.used += weight(size)
	if _, err := b.out.Write(recordHeader(kind, size)); err != nil {
		return plumbing.ZeroHash, err
	}
	hasher, crc := plumbing.NewHasher(kind, size), crc32.NewIEEE()
	// Asking for one byte more takes content to its end, where it checks itself.
	n, err := io.CopyBuffer(io.MultiWriter(b.out, hasher, crc), io.LimitReader(content, size+1), b.buffer)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	if n != size {
		return plumbing.ZeroHash, fmt.Errorf("a Git object is not the %d bytes long that it claims", size)
	}
	hash := hasher.Sum()
	b.index[hash] = location{offset: b.end + recordHeaderBytes, size: size, crc: crc.Sum32(), kind: kind}
	b.end += recordHeaderBytes + size
	return hash, nil
}

func recordHeader(kind plumbing.ObjectType, size int64) []byte {
	return binary.BigEndian.AppendUint64([]byte{byte(kind)}, uint64(size))
}

// find looks in the batch and in the store.
func (b *batch) find(hash plumbing.Hash) (location, bool) {
	if at, ok := b.index[hash]; ok {
		return at, true
	}
	return b.store.find(hash)
}

func (b *batch) section(at location) (*io.SectionReader, error) {
	if at.offset+at.size > b.end-int64(b.out.Buffered()) {
		if err := b.out.Flush(); err != nil {
			return nil, err
		}
	}
	return io.NewSectionReader(b.store.log, at.offset, at.size), nil
}

func (b *batch) commit() error {
	if err := b.out.Flush(); err != nil {
		return err
	}
	s := b.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == 0 {
		s.compacted = b.end
	}
	maps.Copy(s.index, b.index)
	s.size = b.end
	return nil
}

// discard gives the disk space back. If it cannot, the next batch writes over it.
func (b *batch) discard() { _ = b.store.log.Truncate(b.store.size) }
