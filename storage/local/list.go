package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/storage"
)

// List implements [storage.Store]. It reads one folder at a time, and passes over files whose
// names are not valid keys.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		dir := prefix[:strings.LastIndex(prefix, "/")+1]
		if dir != "" && storage.CheckKey(strings.TrimSuffix(dir, "/")) != nil {
			return
		}
		if _, err := s.walk(ctx, dir, prefix, yield); err != nil {
			yield(storage.Object{}, fmt.Errorf("list %q: %w", prefix, err))
		}
	}
}

// walk yields the objects under dir, which is empty or ends in a slash, and reports whether the
// caller wants more.
func (s *Store) walk(ctx context.Context, dir, prefix string, yield func(storage.Object, error) bool) (bool, error) {
	names, err := s.children(dir, prefix)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return false, err
	}
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			if more, err := s.walk(ctx, name, prefix, yield); !more {
				return false, err
			}
			continue
		}
		object, err := s.Stat(ctx, name)
		if errors.Is(err, storage.ErrNotFound) {
			continue
		}
		if err != nil || !yield(object, nil) {
			return false, err
		}
	}
	return true, nil
}

// children returns the keys and folders in dir that begin with prefix. A folder has its slash,
// which sorts it where its keys belong: "a-b" < "a/b" < "a0".
func (s *Store) children(dir, prefix string) ([]string, error) {
	entries, err := os.ReadDir(s.path(dir))
	if absent(err) {
		if err = s.reachable(); err == nil {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := dir + entry.Name()
		// lost+found is the file system's own, and only root can read it.
		if !strings.HasPrefix(name, prefix) || storage.CheckKey(name) != nil || name == "lost+found" {
			continue
		}
		if s.isFolder(name, entry) {
			name += "/"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names, nil
}

// isFolder follows symbolic links, as Get does.
func (s *Store) isFolder(name string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(s.path(name))
	return err == nil && info.IsDir()
}
