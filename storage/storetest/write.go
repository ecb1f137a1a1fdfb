package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/q3mvd/mvd/storage"
)

func roundTrip(t *testing.T, s storage.Store) {
	for _, size := range sizes {
		key, data := fmt.Sprint("a/b/", size), content(1, size)
		must(t, put(t, s, key, data))
		wantContent(t, s, key, data)
		info, err := s.Stat(t.Context(), key)
		must(t, err)
		if info.Key != key || info.Size != int64(size) || time.Since(info.Modified).Abs() > time.Hour {
			t.Errorf("Stat(%q) = %+v", key, info)
		}
	}
}

func keys(t *testing.T, s storage.Store) {
	long := strings.Repeat("x", 255)
	for _, key := range []string{"-_.~=+@,!()", "a..b/C.d", long + "/" + long + "/" + long[1:] + "/x"} {
		must(t, put(t, s, key, []byte(key)))
		wantContent(t, s, key, []byte(key))
		wantKeys(t, s, key, key)
	}
}

func invalidKeys(t *testing.T, s storage.Store) {
	for _, key := range []string{
		"", "/", "/a", "a/", "a//b", ".", "..", "../a", "a/../b", ".a", "a.", `a\b`, "c:a", "a b", "a%2Fb",
		"a#b", "^1", "a\x00", "a\xff", "決勝", strings.Repeat("x", 256), strings.Repeat("x/", 384) + "x",
	} {
		_, getErr := s.Get(t.Context(), key, 0, storage.ToEnd)
		_, statErr := s.Stat(t.Context(), key)
		for _, err := range []error{put(t, s, key, nil), getErr, statErr, s.Delete(t.Context(), key)} {
			wantError(t, fmt.Sprintf("key %q", key), err, storage.ErrInvalidKey)
		}
	}
	wantKeys(t, s, "")
}

func neverReplaces(t *testing.T, s storage.Store) {
	first := content(1, 100)
	must(t, put(t, s, "key", first))
	wantError(t, "the same bytes", put(t, s, "key", first), storage.ErrExists)
	for _, size := range sizes {
		wantError(t, fmt.Sprint(size, " other bytes"), put(t, s, "key", content(2, size)), storage.ErrExists)
	}
	wantContent(t, s, "key", first)
}

func oneWinnerOfARace(t *testing.T, s storage.Store) {
	for size, racers := range map[int]byte{sizes[1]: 12, sizes[2]: 2} {
		key := fmt.Sprint("race/", size)
		errs := make([]error, racers)
		var group sync.WaitGroup
		for i := range racers {
			group.Go(func() { errs[i] = put(t, s, key, content(i, size)) })
		}
		group.Wait()

		winners := 0
		for i := range racers {
			if errs[i] != nil {
				wantError(t, "a loser", errs[i], storage.ErrExists)
				continue
			}
			winners++
			wantContent(t, s, key, content(i, size))
		}
		if winners != 1 {
			t.Errorf("%s: %d winners", key, winners)
		}
	}
}

func badBodyPublishesNothing(t *testing.T, s storage.Store) {
	broken := errors.New("broken body")
	for _, size := range sizes[1:] {
		data := content(1, size+1)
		failAfter := func(n int) io.Reader {
			return io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(broken))
		}
		try := func(body io.Reader) error { return s.Put(t.Context(), "key", body, int64(size)) }

		wantError(t, "failing at once", try(failAfter(0)), broken)
		wantError(t, "failing in place of EOF", try(failAfter(size)), broken)
		wantError(t, "short", try(bytes.NewReader(data[:size-1])), io.ErrUnexpectedEOF)
		if try(bytes.NewReader(data)) == nil {
			t.Error("a long body was accepted")
		}
	}
	if s.Put(t.Context(), "key", strings.NewReader(""), -1) == nil {
		t.Error("a negative size was accepted")
	}
	wantKeys(t, s, "")
	must(t, put(t, s, "key", nil))
}

func invisibleUntilWhole(t *testing.T, s storage.Store) {
	data := content(1, sizes[2])
	body, feed := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- s.Put(t.Context(), "key", body, int64(len(data)))
		_ = body.Close()
	}()

	_, err := feed.Write(data[:len(data)-1])
	must(t, err)
	_, err = s.Stat(t.Context(), "key")
	wantError(t, "Stat during Put", err, storage.ErrNotFound)
	wantKeys(t, s, "")

	_, err = feed.Write(data[len(data)-1:])
	must(t, errors.Join(err, feed.Close(), <-done))
	wantKeys(t, s, "", "key")
}

func ensure(t *testing.T, s storage.Store) {
	try := func(key, data string) error {
		return storage.Ensure(t.Context(), s, key, strings.NewReader(data), int64(len(data)))
	}
	must(t, errors.Join(try("key", "abc"), try("key", "abc"), try("empty", ""), try("empty", "")))
	for _, other := range []string{"", "ab", "abd", "abcd"} {
		wantError(t, "Ensure of "+other, try("key", other), storage.ErrExists)
	}
	wantError(t, "Ensure over an empty object", try("empty", "a"), storage.ErrExists)
	wantContent(t, s, "key", []byte("abc"))
}

func deleteObjects(t *testing.T, s storage.Store) {
	must(t, errors.Join(put(t, s, "a/b/c", nil), put(t, s, "a/d", nil)))
	for _, key := range []string{"a/b/c", "a/b/c", "never", "a"} {
		must(t, s.Delete(t.Context(), key))
	}
	wantKeys(t, s, "", "a/d")
	must(t, put(t, s, "a/b/c", []byte("again")))
	wantContent(t, s, "a/b/c", []byte("again"))
}

func cancelled(t *testing.T, s storage.Store) {
	must(t, put(t, s, "kept", nil))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := s.Get(ctx, "kept", 0, storage.ToEnd)
	wantError(t, "Get", err, context.Canceled)
	_, err = s.Stat(ctx, "kept")
	wantError(t, "Stat", err, context.Canceled)
	wantError(t, "Put", s.Put(ctx, "new", strings.NewReader(""), 0), context.Canceled)
	wantError(t, "Delete", s.Delete(ctx, "kept"), context.Canceled)
	var last error
	for _, err := range s.List(ctx, "") {
		last = err
	}
	wantError(t, "List", last, context.Canceled)
	wantKeys(t, s, "", "kept")
}

func check(t *testing.T, s storage.Store) {
	must(t, s.Check(t.Context()))
	wantKeys(t, s, "")
}
