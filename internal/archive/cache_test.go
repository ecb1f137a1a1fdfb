package archive

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// maker writes "content" once its gate is open, and counts how often it has begun.
type maker struct {
	gate  chan struct{}
	begun atomic.Int32
}

func (m *maker) write(ctx context.Context, w io.Writer) error {
	m.begun.Add(1)
	if m.gate != nil {
		select {
		case <-m.gate:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	_, err := io.WriteString(w, "content")
	return err
}

func read(t *testing.T, c *Cache, key string, m *maker) {
	t.Helper()
	file, err := c.Get(t.Context(), key, m.write)
	if err != nil {
		t.Error(err)
		return
	}
	defer file.Close()
	const sum = "ed7002b439e9ac845f22357d822bac1444730fbdb6016d3ec9432297b9ec9f73"
	if got, err := io.ReadAll(file); string(got) != "content" || err != nil || file.SHA256 != sum {
		t.Errorf("read %q with hash %s, %v", got, file.SHA256, err)
	}
}

func TestCrowdSharesOneFileUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c, m := NewCache(Scratch(dir), CacheLimits{AtOnce: 2, Bytes: 100, Files: 9}), &maker{gate: make(chan struct{})}
		var crowd sync.WaitGroup
		for range 50 {
			crowd.Go(func() { read(t, c, "a", m) })
		}
		synctest.Wait()
		close(m.gate)
		crowd.Wait()
		read(t, c, "a", m)
		if n := m.begun.Load(); n != 1 {
			t.Errorf("made %d times", n)
		}
		time.Sleep(keepTime + time.Second)
		synctest.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		if left, _ := os.ReadDir(dir); len(left) != 0 || c.bytes != 0 || c.files != 0 || len(c.entries) != 0 {
			t.Errorf("left %d files, %d bytes and %d entries", len(left), c.bytes, len(c.entries))
		}
	})
}

func TestOnlySoManyAreMadeAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, slow := NewCache(Scratch(t.TempDir()), CacheLimits{AtOnce: 1, Bytes: 100, Files: 9}), &maker{gate: make(chan struct{})}
		ctx, leave := context.WithCancel(t.Context())
		go func() { _, _ = c.Get(ctx, "slow", slow.write) }()
		synctest.Wait()
		next := new(maker)
		if _, err := c.Get(t.Context(), "next", next.write); !errors.Is(err, ErrCacheBusy) || next.begun.Load() != 0 {
			t.Errorf("got %v after %d beginnings, want ErrCacheBusy and none", err, next.begun.Load())
		}
		leave() // which cancels the work that nobody wants, and a failure is not kept
		read(t, c, "next", next)
	})
}

func TestRoomIsTakenFromIdleFilesOnly(t *testing.T) {
	for _, limits := range []CacheLimits{{AtOnce: 1, Bytes: 5, Files: 9}, {AtOnce: 1, Bytes: 100, Files: 1}} {
		c, m := NewCache(Scratch(t.TempDir()), limits), new(maker)
		held, err := c.Get(t.Context(), "a", m.write)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.Get(t.Context(), "b", m.write); !errors.Is(err, ErrCacheBusy) {
			t.Errorf("with no room in %+v: got %v", limits, err)
		}
		read(t, c, "a", m)
		held.Close()
		read(t, c, "b", m)
	}
}

func TestTheFileThatIsIdleLongestGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, popular := NewCache(Scratch(t.TempDir()), CacheLimits{AtOnce: 1, Bytes: 100, Files: 3}), new(maker)
		for i := range 20 {
			read(t, c, "popular", popular)
			time.Sleep(time.Second)
			read(t, c, strconv.Itoa(i), new(maker))
		}
		if n := popular.begun.Load(); n != 1 || c.files != 3 {
			t.Errorf("the popular file was made %d times, and %d files are open", n, c.files)
		}
	})
}

func TestRemovedFolderIsMadeAgain(t *testing.T) {
	data := t.TempDir()
	c := NewCache(Scratch(filepath.Join(data, "scratch")), CacheLimits{AtOnce: 1, Bytes: 100, Files: 2})
	read(t, c, "a", new(maker))
	if err := os.RemoveAll(data); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Get(t.Context(), "b", new(maker).write); !errors.Is(err, os.ErrNotExist) || c.files != 1 {
		t.Errorf("with the whole data folder gone: %v, and %d files are counted", err, c.files)
	}
}
