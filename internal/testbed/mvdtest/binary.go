// Package mvdtest builds this project's commands and runs them as real processes.
package mvdtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/q3mvd/mvd/internal/testbed"
)

var notSource = []string{".git", "bin", "build", "dist", "node_modules"}

var built struct {
	sync.Mutex
	names []string
}

// Binary returns the path of a current build of "mvd" or "mvd-server". All packages' tests share
// the file, and go build leaves it alone while it is up to date.
//
// Under go test -race the server has the race detector too, and a report from it fails the test.
func Binary(t testing.TB, name string) string {
	t.Helper()
	return build(t, name, "")
}

func build(t testing.TB, command, tag string) string {
	t.Helper()
	race := raceDetector && command == "mvd-server"
	name := filepath.Join(tag, command)
	if race {
		name = filepath.Join("race", name)
	}
	root := testbed.Root(t)
	path := filepath.Join(root, "bin", "test", name)

	built.Lock()
	defer built.Unlock()
	if slices.Contains(built.names, name) {
		return path
	}
	if err := dependOnSources(root); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()

	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-w", "-tags="+tag, "-o", path, "./cmd/"+command)
	cmd.Dir = root
	if !race {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as released
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", name, err, out)
	}
	built.names = append(built.names, name)
	return path
}

// dependOnSources opens every source folder. go test notes that, and so does not answer from its
// cache after a change to a command that the test runs but does not import.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && entry.IsDir() && slices.Contains(notSource, entry.Name()) {
			return filepath.SkipDir
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	})
}
