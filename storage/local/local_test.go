package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/storage"
	"github.com/q3mvd/mvd/storage/storetest"
)

func open(t testing.TB) *Store {
	t.Helper()
	s, err := New(filepath.Join(t.TempDir(), "new", "store"))
	must(t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, s *Store, key string) error {
	return s.Put(t.Context(), key, strings.NewReader(key), int64(len(key)))
}

func wantTree(t *testing.T, s *Store, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(s.root), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != stagingFolder {
			got = append(got, name)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storage.Store { return open(t) })
}

func TestDeletePrunesFoldersThatPutsAreUsing(t *testing.T) {
	s := open(t)
	var group errgroup.Group
	for worker := range 4 {
		group.Go(func() (err error) {
			key := fmt.Sprint("a/b/c/", worker)
			for i := 0; i < 30 && err == nil; i++ {
				err = errors.Join(put(t, s, key), s.Delete(t.Context(), key))
			}
			return err
		})
	}
	must(t, group.Wait())
	wantTree(t, s)
}

func TestSyncsFileThenEveryFolder(t *testing.T) {
	s := open(t)
	var synced []string
	s.fsync = func(f *os.File) error {
		synced = append(synced, f.Name())
		return nil
	}
	// The second Put meets the first one's object, which Ensure would accept as stored.
	for _, want := range []error{nil, storage.ErrExists} {
		synced = nil
		if err := put(t, s, "a/b/c"); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		if filepath.Dir(synced[0]) != s.path(stagingFolder) ||
			!slices.Equal(synced[1:], []string{s.path("a/b"), s.path("a"), s.root}) {
			t.Errorf("synced %q", synced)
		}
	}
}

func TestFailedSyncPublishesNothing(t *testing.T) {
	for failing := range 3 { // the file, its folder, the root
		s := open(t)
		calls := 0
		s.fsync = func(*os.File) error {
			if calls++; calls == failing+1 {
				return syscall.EIO
			}
			return nil
		}
		if err := put(t, s, "a/b"); !errors.Is(err, syscall.EIO) {
			t.Errorf("sync %d failed, and Put returned %v", failing, err)
		}
		must(t, put(t, s, "a/b"))
		wantTree(t, s, "a", "a/b")
	}
}

// A full or failing disk must give ErrUnavailable, since any other error keeps the service from starting.
func TestFullDiskIsNoWrongSetting(t *testing.T) {
	s := open(t)
	for cause, passes := range map[error]bool{syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EIO: true, syscall.EROFS: false} {
		s.fsync = func(*os.File) error { return cause }
		if err := s.Check(t.Context()); !errors.Is(err, cause) || errors.Is(err, storage.ErrUnavailable) != passes {
			t.Errorf("%v: got %v", cause, err)
		}
	}
}

func TestSweepsWhatACrashLeft(t *testing.T) {
	s := open(t)
	must(t, s.Check(t.Context()))
	old, fresh := s.path(stagingFolder+"/old"), s.path(stagingFolder+"/fresh")
	then := time.Now().Add(-2 * abandonedAfter)
	must(t, errors.Join(os.WriteFile(old, nil, 0o600), os.WriteFile(fresh, nil, 0o600), os.Chtimes(old, then, then)))

	s, err := New(s.root)
	must(t, err)
	wantTree(t, s, stagingFolder+"/fresh")

	// Time passes without another restart.
	must(t, os.Chtimes(fresh, then, then))
	s.sweptAt.Store(then.Unix())
	must(t, put(t, s, "key"))
	wantTree(t, s, "key")
}

func TestKeyThatIsAFolderIsNotCalledTaken(t *testing.T) {
	s := open(t)
	must(t, put(t, s, "a/b"))
	for _, key := range []string{"a", "a/b/c"} {
		if err := put(t, s, key); err == nil || errors.Is(err, storage.ErrExists) {
			t.Errorf("Put(%q) = %v", key, err)
		}
	}
	wantTree(t, s, "a", "a/b")
}

func TestVanishedFolderIsUnavailableNotEmpty(t *testing.T) {
	s := open(t)
	must(t, errors.Join(put(t, s, "a/b"), os.Rename(s.root, s.root+".away")))

	_, statErr := s.Stat(t.Context(), "a/b")
	var listErr error
	for _, err := range s.List(t.Context(), "a/") {
		listErr = err
	}
	for i, err := range []error{statErr, listErr, put(t, s, "c"), s.Delete(t.Context(), "a/b"), s.Check(t.Context())} {
		if !errors.Is(err, storage.ErrUnavailable) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	must(t, errors.Join(os.Rename(s.root+".away", s.root), put(t, s, "c")))
}

func TestNewRefusesWhatIsNotAFolder(t *testing.T) {
	s := open(t)
	must(t, put(t, s, "file"))
	for _, dir := range []string{"", s.path("file"), s.path("file/below")} {
		if _, err := New(dir); err == nil {
			t.Errorf("New(%q) succeeded", dir)
		}
	}
}

// BenchmarkPutBurst is a thousand matches that end together.
func BenchmarkPutBurst(b *testing.B) {
	const files, size = 1000, 5 << 20
	data := make([]byte, size)
	b.SetBytes(files * size)
	for b.Loop() {
		s := open(b)
		var group errgroup.Group
		for i := range files {
			group.Go(func() error {
				return s.Put(b.Context(), fmt.Sprintf("matches/%d/0.mvd", i), bytes.NewReader(data), size)
			})
		}
		must(b, group.Wait())
		b.StopTimer()
		must(b, os.RemoveAll(s.root))
		b.StartTimer()
	}
}
