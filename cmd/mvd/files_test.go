package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
)

// expectExit runs a command line, and returns its standard output and error.
func expectExit(t *testing.T, want int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := run(t.Context(), args, &out, &errs); got != want || (want != exitDone) != strings.Contains(errs.String(), "mvd: ") {
		t.Fatalf("mvd %s exited %d, want %d:\n%s", strings.Join(args, " "), got, want, &errs)
	}
	return out.String(), errs.String()
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func runJSON(t *testing.T, into any, args ...string) {
	t.Helper()
	out, _ := expectExit(t, exitDone, args...)
	if err := json.Unmarshal([]byte(out), into); err != nil {
		t.Fatalf("mvd %s: %v", strings.Join(args, " "), err)
	}
}

func TestFileCommandsOnEveryFormat(t *testing.T) {
	ours := filepath.Join(t.TempDir(), "ours.MVD")
	expectExit(t, exitDone, "convert", testbed.Capture(t, "restarts.q3raw.zst"), ours)
	if !bytes.HasPrefix(readFile(t, ours), readFile(t, testbed.Capture(t, "restarts.mvd"))) {
		t.Error("convert does not give the engine's bytes")
	}
	tvd := filepath.Join(t.TempDir(), "ours.tvd")
	expectExit(t, exitDone, "convert", testbed.Capture(t, "restarts.q3raw.zst"), tvd)
	for _, path := range []string{ours, tvd, testbed.Capture(t, "restarts.mvd"), testbed.Capture(t, "restarts.q3raw.zst")} {
		var info struct {
			Frames, Keyframes, DurationMs, SvFps int
			Map                                  string
		}
		runJSON(t, &info, "info", path, "--json")
		if info.Frames != 3080 || info.DurationMs != 102007 || info.SvFps != 30 || info.Map != "oa_dm4" || path == ours && info.Keyframes != 21 {
			t.Errorf("%s: %+v", path, info)
		}
		var stats struct {
			Kills []struct{ Attacker, Victim, MeansOfDeath int }
		}
		if runJSON(t, &stats, "stats", path, "--json", "--to", "0:10"); len(stats.Kills) != 4 || stats.Kills[2].Attacker != 1022 {
			t.Errorf("%s: %+v", path, stats)
		}
		var frame struct{ Frame int }
		if runJSON(t, &frame, "dump", path, "--from", "18.55s", "--to", "0:18.55"); frame.Frame != 550 {
			t.Errorf("%s: dumped frame %d", path, frame.Frame)
		}
	}
	for want, args := range map[string][]string{
		"frame 550 at 18.55s: the map restarts": {"verify"},
		"red 7, blue 8\n":                       {"info"},
		"blue wins":                             {"stats"},
		",'=SUM(1+1),blue,":                     {"stats", "--csv"},
		"only for you":                          {"stats", "--table", "chat"},
	} {
		if out, _ := expectExit(t, exitDone, append(args, ours)...); !strings.Contains(out, want) {
			t.Errorf("%v lacks %q:\n%s", args, want, out)
		}
	}
	if out, _ := expectExit(t, exitDone, "stats", ours, "--table", "chat", "--public"); strings.Contains(out, "only for you") || !strings.Contains(out, "gl hf") {
		t.Errorf("public chat:\n%s", out)
	}
}

func TestOddBytesStayValidJSON(t *testing.T) {
	var info struct{ Players []struct{ RawName []byte } }
	runJSON(t, &info, "info", "--json", testbed.Capture(t, "edges.mvd"))
	if !bytes.Contains(info.Players[0].RawName, []byte("\xff\xfe")) {
		t.Errorf("the name is %q", info.Players[0].RawName)
	}
	runJSON(t, new(struct{}), "stats", "--json", testbed.Capture(t, "edges.mvd"))
	runJSON(t, new(struct{}), "dump", "--to", "0", testbed.Capture(t, "edges.mvd"))
}

func TestJSONCannotSteerATerminal(t *testing.T) {
	const name = "a\u009b2J\x7f\u202e\U000e0001é"
	path := filepath.Join(t.TempDir(), "name.q3raw")
	info := `n\` + name
	writeFile(t, path, []byte("Q3RW\x01\x00\x00\x00\x14\x00\x00\x00\x08\x00\x00\x00map\x00\x00"+
		"\x20\x02"+string([]byte{byte(len(info)), 0})+info+"\xff\xff"+strings.Repeat("\x00", 11)))
	for _, args := range [][]string{{"info", "--json"}, {"stats", "--json"}, {"dump", "--all-configstrings"}} {
		out, _ := expectExit(t, exitDone, append(args, path)...)
		if !json.Valid([]byte(out)) || !strings.Contains(out, `a\u009b2J\u007f\u202e\udb40\udc01é"`) {
			t.Errorf("%v prints %+q", args, out)
		}
	}
}

func TestFailuresLeaveFilesAlone(t *testing.T) {
	good := readFile(t, testbed.Capture(t, "restarts.mvd"))
	t.Chdir(t.TempDir())
	files := map[string][]byte{"good.mvd": good, "cut.mvd": good[:len(good)/2], "page.mvd": []byte("<html>"), "out.mvd": []byte("earlier")}
	for name, data := range files {
		writeFile(t, name, data)
	}
	for status, lines := range map[int][]string{
		exitUsage: {
			"", "inf", "token nothing", "completion nothing", "info", "info good.mvd --nothing", "verify", "convert good.mvd out.avi",
			"convert good.mvd out.dm_68", "convert good.mvd out.mvd --player 1", "convert good.mvd ./good.mvd", "repair cut.mvd cut.mvd",
			"repair cut.mvd out.tvd",
			"dump good.mvd --from soon", "dump good.mvd --from 2 --to 1", "stats good.mvd --json --csv", "stats good.mvd --table nothing",
		},
		exitFailed: {
			"info none.mvd", "info .", "info page.mvd", "verify cut.mvd good.mvd", "dump cut.mvd", "stats cut.mvd", "stats good.mvd --from 9:00",
			"convert cut.mvd out.mvd", "convert good.mvd out.mvd --from 9:00", "convert good.mvd none/out.mvd",
			"convert good.mvd out.dm_71 --player nobody", "repair page.mvd out.mvd",
		},
	} {
		for _, line := range lines {
			expectExit(t, status, append([]string{}, strings.Fields(line)...)...)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	if status := run(cancelled, []string{"convert", "good.mvd", "out.mvd"}, &out, &out); status != exitFailed || !strings.Contains(out.String(), "interrupted") {
		t.Errorf("when interrupted: %d, %s", status, &out)
	}
	if entries, err := os.ReadDir("."); err != nil || len(entries) != len(files) {
		t.Errorf("the folder holds %v: %v", entries, err)
	}
	for name, data := range files {
		if !bytes.Equal(readFile(t, name), data) {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestFlippedByteIsPlacedAndRepaired(t *testing.T) {
	engine := testbed.Capture(t, "restarts.mvd")
	t.Chdir(t.TempDir())
	expectExit(t, exitDone, "repair", engine, "stored.mvd")
	data := readFile(t, "stored.mvd")
	data[100_000] ^= 4
	writeFile(t, "flipped.mvd", data)

	out, errs := expectExit(t, exitFailed, "verify", "flipped.mvd", "stored.mvd")
	if !strings.Contains(errs, "flipped.mvd: frame 150 at byte") || !strings.Contains(errs, "mvd repair") || !strings.Contains(out, "stored.mvd: ok") {
		t.Errorf("verify says %q and %q", out, errs)
	}
	if out, _ = expectExit(t, exitLoss, "repair", "flipped.mvd", "repaired.mvd"); !strings.Contains(out, "2930 frames") || !strings.Contains(out, "150 frames") {
		t.Errorf("repair says %q", out)
	}
	if out, _ = expectExit(t, exitDone, "verify", "repaired.mvd"); !strings.Contains(out, "a declared gap of 150 frames") {
		t.Errorf("verify says %q", out)
	}
}

func TestCompletionScript(t *testing.T) {
	if out, _ := expectExit(t, exitDone, "completion", "bash"); !strings.Contains(out, "__start_mvd") {
		t.Errorf("the script is %.80q", out)
	}
}
