package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The events come from a real go test, on packages that pass, skip, fail, crash and do not compile.
func TestOnlyFailuresShowAndSkipsAreListed(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{"go.mod": "module m\ngo 1.26\n"}
	for name, source := range map[string]string{
		"fine": `func TestPass(t *testing.T) { t.Log("chatter") }
			func TestSkip(t *testing.T) { t.Run("long", func(t *testing.T) { t.Log("chatter"); t.Skip("no captures") }) }`,
		"wrong":  `func TestFail(t *testing.T) { t.Error("got 1, want 2") }`,
		"crash":  `func TestCrash(t *testing.T) { go panic("in a goroutine"); select {} }`,
		"broken": `func TestBroken(t *testing.T) { nothing() }`,
	} {
		if err := os.Mkdir(filepath.Join(root, name), 0o750); err != nil {
			t.Fatal(err)
		}
		files[name+"/a_test.go"] = "package a\nimport \"testing\"\n" + source
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "test", "-json", "-vet=off", "./...")
	cmd.Dir = root
	events, _ := cmd.Output() // it is meant to fail

	var failures strings.Builder
	r, err := read(strings.NewReader(string(events)), &failures)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"got 1, want 2": true, "panic: in a goroutine": true, "undefined: nothing": true, "chatter": false, "m/fine": false, "=== RUN": false,
	} {
		if strings.Contains(failures.String(), text) != want {
			t.Errorf("want %q shown: %v, in\n%s", text, want, &failures)
		}
	}
	const want = "Go tests, with their subtests: 2 passed, 1 skipped.\nSkipped: no captures\n  m/fine TestSkip/long\n" +
		"FAILED\n  m/broken\n  m/crash\n  m/wrong\n  m/wrong TestFail\n"
	if got := r.summary(); got != want {
		t.Errorf("the summary is\n%swant\n%s", got, want)
	}
}
