package spool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/q3mvd/mvd/storage"
)

const (
	noteSuffix = ".note"
	// notePrefix keeps notes apart in the mirror, so that listing them is quick.
	notePrefix = mirrorPrefix + "notes/"
)

// PutNote keeps a note on a match, unless it has one. On the disk it is not
// synced: a note matters only if the catalog is lost as well.
func (s *Spool) PutNote(ctx context.Context, matchKey string, note []byte) error {
	if s.mirror != nil {
		err := s.mirror.store.Put(ctx, notePrefix+matchKey+noteSuffix, bytes.NewReader(note), int64(len(note)))
		return ignoring(err, storage.ErrExists)
	}
	f, err := os.OpenFile(s.notePath(matchKey), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return ignoring(err, fs.ErrExist)
	}
	_, err = f.Write(note)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// NoteKeys lists the keys of the matches that have a note. It first moves to the
// mirror the notes from when this node was a single one.
func (s *Spool) NoteKeys(ctx context.Context) (keys []string, err error) {
	entries, err := os.ReadDir(s.disk.root)
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), noteSuffix); ok {
			keys = append(keys, key)
		}
	}
	if s.mirror == nil || err != nil {
		return keys, err
	}
	for _, key := range keys {
		if err := s.uploadNote(ctx, key); err != nil {
			return nil, err
		}
	}
	keys = nil
	for object, err := range s.mirror.store.List(ctx, notePrefix) {
		if err != nil {
			return nil, err
		}
		if key, ok := strings.CutSuffix(strings.TrimPrefix(object.Key, notePrefix), noteSuffix); ok {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (s *Spool) uploadNote(ctx context.Context, matchKey string) error {
	note, err := os.ReadFile(s.notePath(matchKey))
	if err != nil {
		return err
	}
	if err := s.PutNote(ctx, matchKey, note); err != nil {
		return err
	}
	return os.Remove(s.notePath(matchKey))
}

// Note returns a match's note, or nil if it has none.
func (s *Spool) Note(ctx context.Context, matchKey string) ([]byte, error) {
	if s.mirror == nil {
		note, err := os.ReadFile(s.notePath(matchKey))
		return note, ignoring(err, fs.ErrNotExist)
	}
	body, err := s.mirror.store.Get(ctx, notePrefix+matchKey+noteSuffix, 0, storage.ToEnd)
	if err != nil {
		return nil, ignoring(err, storage.ErrNotFound)
	}
	defer body.Close()
	return io.ReadAll(body)
}

// RemoveNote deletes a match's note, if it has one.
func (s *Spool) RemoveNote(ctx context.Context, matchKey string) error {
	if s.mirror != nil {
		return s.mirror.store.Delete(ctx, notePrefix+matchKey+noteSuffix)
	}
	return ignoring(os.Remove(s.notePath(matchKey)), fs.ErrNotExist)
}

func (s *Spool) notePath(matchKey string) string {
	return filepath.Join(s.disk.root, matchKey+noteSuffix)
}

func ignoring(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
