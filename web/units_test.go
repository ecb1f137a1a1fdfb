package web

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// TestScripts runs the unit tests in test/, which are for the scripts that have no DOM.
func TestScripts(t *testing.T) {
	node := testbed.Program(t, "node")
	files, _ := filepath.Glob("test/*.js") // the pattern is sound
	for _, file := range files {
		if _, err := os.Stat(file); err != nil { // tells Go's test cache of the file
			t.Fatal(err)
		}
	}
	tests, _ := filepath.Glob("test/*.test.js")
	if len(tests) == 0 {
		t.Fatal("there are no tests")
	}
	if output, err := exec.CommandContext(t.Context(), node, append([]string{"--test", "--test-reporter=spec"}, tests...)...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
