package source

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// The saved copy is savedMagic, the log's size after its last compaction, and the
// log. It is never trusted and never needed: load hashes every object again, and
// a failure to save costs only a fetch after the next start.
const (
	savedMagic       = "syncd\x00\x00\x01"
	savedHeaderBytes = int64(len(savedMagic) + 8)
	// touchAfter keeps a copy that is in use from looking abandoned.
	touchAfter = 24 * time.Hour
)

// load fills an empty store, and returns the commits in the order of their arrival.
func (s *store) load() []plumbing.Hash {
	file, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	in, header := bufio.NewReaderSize(file, 64<<10), make([]byte, savedHeaderBytes)
	if _, err := io.ReadFull(in, header); err != nil || string(header[:len(savedMagic)]) != savedMagic {
		return nil
	}
	objects := s.begin(math.MaxInt64)
	commits := loadRecords(in, objects)
	if objects.commit() != nil {
		objects.discard()
		return nil
	}
	s.compacted = int64(min(binary.BigEndian.Uint64(header[len(savedMagic):]), uint64(s.size)))
	if info, err := file.Stat(); err == nil && info.Size() == savedHeaderBytes+s.size {
		s.saved = info
	}
	return commits
}

// loadRecords stops at the first record that it cannot read.
func loadRecords(in io.Reader, objects *batch) (commits []plumbing.Hash) {
	header := make([]byte, recordHeaderBytes)
	for {
		if _, err := io.ReadFull(in, header); err != nil {
			return commits
		}
		kind, size := plumbing.ObjectType(header[0]), int64(binary.BigEndian.Uint64(header[1:]))
		hash, err := objects.addFrom(kind, size, io.LimitReader(in, size))
		if err != nil {
			return commits
		}
		if kind == plumbing.CommitObject {
			commits = append(commits, hash)
		}
	}
}

// save brings the saved copy up to date, and writes it anew if anything else has touched it.
func (s *store) save() {
	if !s.isOpen() || s.size == 0 {
		return
	}
	info, err := os.Stat(s.path)
	switch {
	case err != nil || s.saved == nil || !os.SameFile(info, s.saved) ||
		info.Size() != s.saved.Size() || !info.ModTime().Equal(s.saved.ModTime()):
		err = s.saveWhole()
	case info.Size() < savedHeaderBytes+s.size:
		err = s.saveFrom(info.Size() - savedHeaderBytes)
	case time.Since(info.ModTime()) > touchAfter:
		err = os.Chtimes(s.path, time.Time{}, time.Now())
	default:
		return
	}
	if s.saved = nil; err == nil {
		s.saved, _ = os.Stat(s.path)
	}
}

func (s *store) saveFrom(offset int64) error {
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(s.log, offset, s.size-offset))
	return errors.Join(err, file.Close())
}

func (s *store) saveWhole() error {
	// On a full disk each try fills what room is left, and every request would make one.
	if time.Since(s.saveFailed) < time.Minute {
		return errors.New("the last try was too recent")
	}
	file, err := s.newScratchFile()
	if err != nil {
		return err
	}
	_, err = file.Write(binary.BigEndian.AppendUint64([]byte(savedMagic), uint64(s.compacted)))
	if err == nil {
		_, err = io.Copy(file, io.NewSectionReader(s.log, 0, s.size))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		s.saveFailed = time.Now()
	} else {
		err = os.Rename(file.Name(), s.path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
