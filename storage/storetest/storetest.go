// Package storetest checks that a backend keeps the contract of [storage.Store].
package storetest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/storage"
)

// Run runs the suite. open returns an empty store, and is called once for each test.
func Run(t *testing.T, open func(*testing.T) storage.Store) {
	for _, c := range []struct {
		name string
		test func(*testing.T, storage.Store)
	}{
		{"RoundTrip", roundTrip},
		{"Keys", keys},
		{"InvalidKeys", invalidKeys},
		{"NeverReplaces", neverReplaces},
		{"OneWinnerOfARace", oneWinnerOfARace},
		{"BadBodyPublishesNothing", badBodyPublishesNothing},
		{"InvisibleUntilWhole", invisibleUntilWhole},
		{"Ensure", ensure},
		{"Ranges", ranges},
		{"Reader", reader},
		{"Missing", missing},
		{"Delete", deleteObjects},
		{"List", list},
		{"DeleteWhileListing", deleteWhileListing},
		{"Cancelled", cancelled},
		{"Check", check},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, open(t)) })
	}
}

// sizes has one size above 8 MiB, where a backend is likely to upload in parts.
var sizes = []int{0, 1000, 8<<20 + 1000}

// content returns bytes that depend on seed.
func content(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // never fails
	return data
}

// put hides everything about the body but Read.
func put(t *testing.T, s storage.Store, key string, data []byte) error {
	return s.Put(t.Context(), key, struct{ io.Reader }{bytes.NewReader(data)}, int64(len(data)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

func wantRange(t *testing.T, s storage.Store, key string, offset, length int64, want []byte) {
	t.Helper()
	body, err := s.Get(t.Context(), key, offset, length)
	must(t, err)
	got, err := io.ReadAll(body)
	must(t, errors.Join(err, body.Close()))
	if !bytes.Equal(got, want) {
		t.Errorf("Get(%q, %d, %d): got %d bytes that are not the %d expected", key, offset, length, len(got), len(want))
	}
}

func wantContent(t *testing.T, s storage.Store, key string, want []byte) {
	t.Helper()
	wantRange(t, s, key, 0, storage.ToEnd, want)
}

func wantKeys(t *testing.T, s storage.Store, prefix string, want ...string) {
	t.Helper()
	var got []string
	for object, err := range s.List(t.Context(), prefix) {
		must(t, err)
		got = append(got, object.Key)
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", prefix, got, want)
	}
}
