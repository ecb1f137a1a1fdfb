package testbed

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Capture returns the path of a file in testdata/captures, such as "duel.q3raw.zst". The README
// there lists them.
//
// A name that begins with "long-", such as "long-duel.mvd", is a whole match in ../shared/captures,
// beside the repository. A long capture only adds a case, so the test is skipped without it, also
// in CI. Give such a case a subtest of its own.
func Capture(t testing.TB, name string) string {
	t.Helper()
	if whole, long := strings.CutPrefix(name, "long-"); long {
		return Shared(t, "captures/"+whole)
	}
	path := filepath.Join(Root(t), "testdata", "captures", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; testdata/captures/README.md lists the captures", err)
	}
	return path
}

// Shared returns the path of a file in ../shared, beside the repository. Such a file only adds a
// case, so the test is skipped without it, also in CI.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skip("an added case, which needs ../shared/" + name)
	}
	return path
}

// Game returns the bytes of a recording in testdata/games, such as "rematch". The README there lists them.
func Game(t testing.TB, name string) []byte {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(Root(t), "testdata", "games", name+".mvd.zst"))
	if err != nil {
		t.Fatal(err)
	}
	unpacker, err := zstd.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	defer unpacker.Close()
	file, err := io.ReadAll(unpacker)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
