package layout

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// Everyone who clones the repository or imports one of its packages downloads the test data.
func TestTestDataStaysSmall(t *testing.T) {
	const limit = 6_000_000
	var total int64
	err := fs.WalkDir(os.DirFS(testbed.Root(t)), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "build", "dist", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !strings.Contains("/"+path, "/testdata/"):
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	if err != nil || total == 0 || total > limit {
		t.Errorf("the testdata folders hold %d bytes, and the limit is %d: %v", total, limit, err)
	}
}
