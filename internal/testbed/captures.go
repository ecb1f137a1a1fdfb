package testbed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
		path := filepath.Join(Root(t), "..", "shared", "captures", whole)
		if _, err := os.Stat(path); err != nil {
			t.Skip("a long case, which needs the whole captures in ../shared/captures")
		}
		return path
	}
	path := filepath.Join(Root(t), "testdata", "captures", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; testdata/captures/README.md lists the captures", err)
	}
	return path
}
