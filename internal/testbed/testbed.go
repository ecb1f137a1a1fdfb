// Package testbed holds what tests share: captures, waiting, ports and the rule for missing parts.
// Its sub-packages start real servers and processes, all on loopback.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen promptly. It is sized for a
// heavily loaded machine, and only a failing test pays it.
const Patience = 90 * time.Second

// Missing ends a test that lacks an outside part: a failure when CI=true, otherwise a skip.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing: %s", what)
	}
	t.Skipf("missing: %s", what)
}

// Program returns the path of a program on PATH or in /usr/sbin, or ends the test as [Missing] does.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name) // Debian has it on root's PATH alone
	}
	if err != nil {
		Missing(t, name+" (make test installs it)")
	}
	return path
}

var tools sync.Map // paths, by name

// Tool returns the path of a tool that tools/path pins and builds on first use, or ends the test as
// [Missing] does.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if path, known := tools.Load(name); known {
		return path.(string)
	}
	var problem strings.Builder
	cmd := exec.Command(filepath.Join(Root(t), "tools", "path"), name)
	cmd.Stderr = &problem
	out, err := cmd.Output()
	if err != nil {
		Missing(t, name+": "+err.Error()+"\n"+problem.String())
	}
	path := strings.TrimSpace(string(out))
	tools.Store(name, path)
	return path
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	for dir := packageDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %q", packageDir)
		}
	}
}

// packageDir is read at start, since a test may change folder. Root reports it if it is empty.
var packageDir, _ = os.Getwd()

// Eventually polls cond until it holds, and fails the test if that takes longer than [Patience].
// what completes the sentence "timed out waiting for ...".
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %v waiting for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}
