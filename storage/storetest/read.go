package storetest

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/iotest"

	"github.com/q3mvd/mvd/storage"
)

func ranges(t *testing.T, s storage.Store) {
	must(t, errors.Join(put(t, s, "key", []byte("0123456789")), put(t, s, "empty", nil)))
	for _, c := range []struct {
		offset, length int64
		want           string
	}{
		{0, 1, "0"}, {2, 3, "234"}, {9, 1, "9"}, {0, 10, "0123456789"}, {7, storage.ToEnd, "789"},
		{7, 100, "789"}, {7, math.MaxInt64, "789"}, {0, 0, ""}, {4, 0, ""},
		{10, 1, ""}, {10, storage.ToEnd, ""}, {99, 1, ""}, {math.MaxInt64, math.MaxInt64, ""},
	} {
		wantRange(t, s, "key", c.offset, c.length, []byte(c.want))
		wantRange(t, s, "empty", c.offset, c.length, nil)
	}
	for _, bad := range [][2]int64{{-1, 1}, {0, -2}} {
		if _, err := s.Get(t.Context(), "key", bad[0], bad[1]); err == nil {
			t.Errorf("range %d was accepted", bad)
		}
	}
}

func reader(t *testing.T, s storage.Store) {
	data := content(1, 100)
	must(t, put(t, s, "key", data))
	r, err := storage.Open(t.Context(), s, "key")
	must(t, err)
	must(t, errors.Join(iotest.TestReader(r, data), r.Close()))
}

func missing(t *testing.T, s storage.Store) {
	must(t, put(t, s, "a/b", nil))
	for _, key := range []string{"other", "a", "a/c", "a/b/c"} {
		for _, length := range []int64{storage.ToEnd, 0, 1} {
			_, err := s.Get(t.Context(), key, 0, length)
			wantError(t, "Get "+key, err, storage.ErrNotFound)
		}
		_, err := s.Stat(t.Context(), key)
		wantError(t, "Stat "+key, err, storage.ErrNotFound)
		_, err = storage.Open(t.Context(), s, key)
		wantError(t, "Open "+key, err, storage.ErrNotFound)
	}
}

func list(t *testing.T, s storage.Store) {
	all := []string{"Z", "a-b", "a.b/c", "a/b-c", "a/b/c", "a/b/d", "a/b0", "a0", "b"}
	for _, key := range all {
		must(t, put(t, s, key, []byte(key)))
	}
	wantKeys(t, s, "", all...)
	wantKeys(t, s, "a", all[1:8]...)
	wantKeys(t, s, "a/", all[3:7]...)
	wantKeys(t, s, "a/b/", all[4:6]...)
	wantKeys(t, s, "a/b/c", "a/b/c")
	wantKeys(t, s, "a.", "a.b/c")
	for _, nothing := range []string{"c", "c/d/", "b/", "/", "a//", ".", "../", "a/../", "a b"} {
		wantKeys(t, s, nothing)
	}

	for object, err := range s.List(t.Context(), "a/b/") {
		must(t, err)
		if object.Size != int64(len("a/b/c")) || object.Modified.IsZero() {
			t.Errorf("listed %+v", object)
		}
		break // a backend that yields again makes the loop panic
	}
}

func deleteWhileListing(t *testing.T, s storage.Store) {
	for i := range 12 {
		must(t, put(t, s, fmt.Sprintf("%d/%d", i/3, i), nil))
	}
	for object, err := range s.List(t.Context(), "") {
		must(t, err)
		must(t, s.Delete(t.Context(), object.Key))
	}
	wantKeys(t, s, "")
}
