// Package local is a [storage.Store] in a folder. Each object is a plain file at its key.
//
// The folder must be on one file system that has hard links. Several processes may share it.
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
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/internal/exact"
)

const (
	fileMode   = 0o640
	folderMode = 0o750
)

// Store keeps objects under one folder.
type Store struct {
	root      string
	syncSlots chan struct{}
	sweptAt   atomic.Int64         // Unix seconds
	fsync     func(*os.File) error // tests make it fail
}

var _ storage.Store = (*Store)(nil)

// New returns the store in dir, creating the folder if need be.
func New(dir string) (*Store, error) {
	if dir == "" {
		return nil, errors.New("storage folder: the name is empty")
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("storage folder: %w", err)
	}
	s := &Store{root: root, syncSlots: make(chan struct{}, maxSyncs), fsync: (*os.File).Sync}
	if err := s.create(root); err != nil {
		return nil, fmt.Errorf("storage folder: %w", err)
	}
	s.sweep()
	return s, nil
}

// create makes dir and its missing parents, durably.
func (s *Store) create(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return os.MkdirAll(dir, folderMode) // fails on anything but a folder
	}
	if err := s.create(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return err
	}
	return s.syncFolder(parent)
}

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := exact.Range(offset, length); err != nil {
		return nil, fmt.Errorf("get %s: %w", key, err)
	}
	info, err := s.Stat(ctx, key)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(s.path(key))
	if absent(err) {
		err = storage.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", key, err)
	}
	if rest := max(info.Size-offset, 0); length == storage.ToEnd || length > rest {
		length = rest
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, offset, length), f}, nil
}

// Stat implements [storage.Store].
func (s *Store) Stat(ctx context.Context, key string) (storage.Object, error) {
	if err := errors.Join(storage.CheckKey(key), ctx.Err()); err != nil {
		return storage.Object{}, err
	}
	info, err := os.Stat(s.path(key))
	if absent(err) || err == nil && !info.Mode().IsRegular() {
		err = cmp.Or(s.reachable(), storage.ErrNotFound)
	}
	if err != nil {
		return storage.Object{}, fmt.Errorf("stat %s: %w", key, err)
	}
	return storage.Object{Key: key, Size: info.Size(), Modified: info.ModTime()}, nil
}

// Delete implements [storage.Store]. It also removes the folders that it leaves empty.
func (s *Store) Delete(ctx context.Context, key string) error {
	if _, err := s.Stat(ctx, key); errors.Is(err, storage.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.Remove(s.path(key)); err != nil && !absent(err) {
		return fmt.Errorf("delete %s: %w", key, err)
	}
	dir := path.Dir(key)
	for dir != "." && syscall.Rmdir(s.path(dir)) == nil {
		dir = path.Dir(dir)
	}
	if err := s.syncFolder(s.path(dir)); err != nil && !absent(err) {
		return fmt.Errorf("delete %s: %w", key, err)
	}
	return nil
}

// Check implements [storage.Store].
func (s *Store) Check(ctx context.Context) error {
	const probe = "probe"
	key := "check-" + rand.Text()
	if err := s.Put(ctx, key, strings.NewReader(probe), int64(len(probe))); errors.Is(err, storage.ErrUnavailable) {
		return err
	} else if err != nil {
		return fmt.Errorf("storage folder %s must be writable and allow hard links: %w", s.root, err)
	}
	return s.Delete(context.WithoutCancel(ctx), key)
}

// reachable fails if the root folder is gone, as on an unmounted disk. A missing file then
// does not mean that the object is missing.
func (s *Store) reachable() error {
	if _, err := os.Stat(s.root); err != nil {
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
	}
	return nil
}

func (s *Store) path(key string) string {
	return filepath.Join(s.root, filepath.FromSlash(key))
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
