package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

// expectText runs a command line, and looks for text in all that it prints.
func expectText(t *testing.T, status int, line string, want ...string) {
	t.Helper()
	out, notes := expectExit(t, status, strings.Fields(line)...)
	for _, text := range want {
		if !strings.Contains(out+notes, text) {
			t.Errorf("mvd %s lacks %q:\n%s%s", line, text, out, notes)
		}
	}
}

func TestAPackedFileGivesTheSameResults(t *testing.T) {
	demo := toygame.ClientDemo(t, 40, toygame.Game{Map: "q3dm6", Players: []string{"Sarge", "Doom"}})
	t.Chdir(t.TempDir())
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	results := func(file []byte) (all string) {
		writeFile(t, "in", file)
		for _, line := range []string{"info in --json", "dump in", "stats in --json", "highlights in", "convert in a.urtdemo", "repair in a.mvd"} {
			out, notes := expectExit(t, exitDone, strings.Fields(line)...)
			all += out + notes
		}
		expectText(t, exitDone, "verify in a.urtdemo", "a.urtdemo: ok, 40 frames")
		return all + string(readFile(t, "a.urtdemo")) + string(readFile(t, "a.mvd"))
	}
	want := results(demo)
	for _, file := range [][]byte{testbed.Gzip(t, demo), testbed.Zstd(t, demo), testbed.Zip(t, map[string][]byte{"cup/a.dm_68": demo, "readme.txt": nil})} {
		if results(file) != want {
			t.Errorf("the file that begins %.4q gives other results", file)
		}
	}
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("temporary files: %v, %v", left, err)
	}
}

func TestPackedFilesWithDamage(t *testing.T) {
	packed := testbed.Gzip(t, testbed.OpenArenaDemo(t))
	t.Chdir(t.TempDir())
	writeFile(t, "cut.gz", packed[:len(packed)/10])
	expectText(t, exitDone, "info cut.gz", "cut.gz is cut off", "(damaged)")
	expectText(t, exitFailed, "verify cut.gz", "ends too soon")
	expectText(t, exitLoss, "repair cut.gz a.mvd", "lost the rest")

	packed = testbed.Gzip(t, readFile(t, "a.mvd"))
	packed[len(packed)-5] ^= 1
	writeFile(t, "sum.gz", packed)
	expectText(t, exitFailed, "stats sum.gz", "invalid checksum", "mvd repair")
	expectText(t, exitLoss, "repair sum.gz b.mvd", "invalid checksum")
	if !bytes.Equal(readFile(t, "a.mvd"), readFile(t, "b.mvd")) {
		t.Error("the repair has changed the sound content")
	}
}

func TestSeveralRecordingsInAFile(t *testing.T) {
	maps := toygame.ClientDemo(t, 40,
		toygame.Game{Map: "first", Players: []string{"Sarge"}, Renames: "Major"},
		toygame.Game{Map: "second", Players: []string{"Doom", "Grism"}}, toygame.Game{Map: "third", Players: []string{"Major"}})
	t.Chdir(t.TempDir())
	writeFile(t, "maps.dm_68", maps)
	writeFile(t, "cup.zip", testbed.Zip(t, map[string][]byte{"a.dm_91": []byte("nothing"), "b.dm_68": maps, "c.mvd": toygame.Game{Map: "last"}.File(t, 5)}))

	expectText(t, exitDone, "info maps.dm_68", "maps.dm_68 (recording 3)", "first", "third", "client in slot 0")
	expectText(t, exitDone, "info maps.dm_68 --json --recording 2", `"map": "second"`, `"oneView": true`)
	expectText(t, exitDone, "stats maps.dm_68", "first, ", "has 3 recordings")
	expectText(t, exitDone, "convert maps.dm_68 all.tvd", "all.tvd\nall-2.tvd\nall-3.tvd\n")
	expectText(t, exitDone, "info all-3.tvd", "third", "client in slot 0")
	expectText(t, exitDone, "convert maps.dm_68 sarge.dm_68 --player sarge", "sarge.dm_68\nsarge-2.dm_68\n", "(recording 2) is left out")
	expectText(t, exitDone, "info sarge-2.dm_68", "third")
	expectText(t, exitFailed, "convert maps.dm_68 x.dm_68 --player grism", "is not in view", "no recording has a view")
	expectText(t, exitDone, "repair maps.dm_68 all.mvd", "all-3.mvd: 40 frames")
	expectText(t, exitUsage, "convert maps.dm_68 x.mvd --game 1", "--recording")
	expectText(t, exitUsage, "dump maps.dm_68 --recording 0", "from 1")
	expectText(t, exitFailed, "dump maps.dm_68 --recording 4", "only 3")

	expectText(t, exitFailed, "verify cup.zip", "a.dm_91: once unpacked", "b.dm_68 (recording 4): ok", "c.mvd (recording 5): ok")
	expectText(t, exitDone, "stats cup.zip --recording 3", "second, ")
	expectText(t, exitUsage, "stats cup.zip", "holds 3 files")
}
