package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/internal/exact"
)

const (
	// stagingFolder holds files being written. No key begins with a dot, so no key can collide with it.
	stagingFolder = ".staging"
	// abandonedAfter is the age at which a staged file is taken for the remains of a crash.
	// A younger one may belong to another process.
	abandonedAfter = time.Hour
	// maxSyncs bounds the threads blocked in fsync, and still lets the disk batch them.
	maxSyncs = 64
	// linkAttempts bounds the retries when a Delete prunes the folder that a Put has just made.
	linkAttempts = 100
)

// Put implements [storage.Store]: it writes and syncs a staged file, links it into place, which
// unlike a rename cannot replace anything, and syncs the folders above it.
func (s *Store) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	switch err := s.put(ctx, key, body, size); {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EIO):
		return fmt.Errorf("put %s: %w: %w", key, storage.ErrUnavailable, err)
	case err != nil:
		return fmt.Errorf("put %s: %w", key, err)
	}
	return nil
}

func (s *Store) put(ctx context.Context, key string, body io.Reader, size int64) error {
	s.sweep()
	staged := filepath.Join(s.root, stagingFolder, rand.Text())
	defer func() { _ = os.Remove(staged) }() // if this fails, sweep removes the file later
	if err := s.stage(ctx, staged, body, size); err != nil {
		return err
	}

	err := link(staged, s.path(key))
	if errors.Is(err, fs.ErrExist) {
		if _, statErr := s.Stat(ctx, key); statErr != nil {
			return fmt.Errorf("the key is a folder of other keys, or was just deleted: %w", err)
		}
		// Sync the existing object's folders: Ensure will accept it as stored, and its writer may have died before syncing.
		if err := s.syncFoldersAbove(key); err != nil {
			return err
		}
		return storage.ErrExists
	}
	if err != nil {
		return err
	}
	if err := s.syncFoldersAbove(key); err != nil {
		// After a failed sync, another can succeed without saving anything. Remove the link, so that a retry makes a new one.
		return errors.Join(err, os.Remove(s.path(key)))
	}
	return nil
}

func (s *Store) stage(ctx context.Context, name string, body io.Reader, size int64) (err error) {
	// Mkdir, not MkdirAll: a root that has gone away must not be made anew on another disk.
	if err := os.Mkdir(filepath.Dir(name), folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return cmp.Or(s.reachable(), err)
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := exact.Copy(ctx, f, body, size); err != nil {
		return err
	}
	if err := exact.End(body); err != nil {
		return err
	}
	defer dropFromCache(f)
	return s.sync(f)
}

func link(staged, target string) (err error) {
	for range linkAttempts {
		if err = os.MkdirAll(filepath.Dir(target), folderMode); err == nil {
			if err = os.Link(staged, target); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return err
}

// syncFoldersAbove syncs every folder from the key up to the root. Even a folder that already
// existed may have been made by another Put that has not synced it yet.
func (s *Store) syncFoldersAbove(key string) error {
	for dir := key; dir != "."; {
		dir = path.Dir(dir)
		if err := s.syncFolder(s.path(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) syncFolder(name string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(s.sync(dir), dir.Close())
}

func (s *Store) sync(f *os.File) error {
	s.syncSlots <- struct{}{}
	defer func() { <-s.syncSlots }()
	return s.fsync(f)
}

// sweep removes abandoned staged files, at most once in abandonedAfter.
// What it cannot remove costs only space, and is tried again next time.
func (s *Store) sweep() {
	cutoff := time.Now().Add(-abandonedAfter)
	last := s.sweptAt.Load()
	if last > cutoff.Unix() || !s.sweptAt.CompareAndSwap(last, time.Now().Unix()) {
		return
	}
	dir := filepath.Join(s.root, stagingFolder)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(cutoff) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
