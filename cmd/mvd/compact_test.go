package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

func TestCommandsOnACompactFile(t *testing.T) {
	dir, original := t.TempDir(), testbed.Capture(t, "duel.mvd")
	coded, back := filepath.Join(dir, "final.MVDZ"), filepath.Join(dir, "back.mvd")
	expectExit(t, exitDone, "convert", original, coded)
	if expectExit(t, exitDone, "convert", coded, back); !bytes.Equal(readFile(t, back), readFile(t, original)) {
		t.Error("the file did not come back")
	}
	for _, args := range [][]string{{"verify"}, {"stats"}, {"highlights"}, {"dump", "--from", "9s", "--to", "9s"}} {
		want, _ := expectExit(t, exitDone, append(args, original)...)
		if got, _ := expectExit(t, exitDone, append(args, coded)...); strings.ReplaceAll(got, coded, original) != want {
			t.Errorf("%v gives:\n%s\nwant:\n%s", args, got, want)
		}
	}
	if out, _ := expectExit(t, exitDone, "info", coded); !strings.Contains(out, "mvdz, ") {
		t.Errorf("info gives:\n%s", out)
	}

	file := readFile(t, coded)
	writeFile(t, coded, file[:len(file)-20])
	if _, errs := expectExit(t, exitFailed, "convert", coded, back); !strings.Contains(errs, "without its index") {
		t.Errorf("cut off: %s", errs)
	}
	expectExit(t, exitDone, "repair", coded, back)
}
