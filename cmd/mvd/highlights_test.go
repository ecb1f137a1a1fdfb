package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
)

func TestEachHighlightIsCutAsItsPlayersView(t *testing.T) {
	file := filepath.Join(testbed.Root(t), "cmd/mvd-server/internal/sample/match.mvd")
	t.Chdir(t.TempDir())
	var listed, cut, own []highlight
	runJSON(t, &listed, "highlights", file, "--json")
	runJSON(t, &cut, "highlights", file, "--json", "-o", "new/clips")
	if clips, err := os.ReadDir("new/clips"); len(cut) < 2 || len(cut) != len(listed) || len(clips) != len(cut) || err != nil {
		t.Fatalf("%d highlights are listed and %d cut, into %v: %v", len(listed), len(cut), clips, err)
	}
	for _, h := range cut {
		var info fileInfo
		var s stats.Stats
		runJSON(t, &info, "info", h.File, "--json")
		runJSON(t, &s, "stats", h.File, "--json")
		if filepath.Ext(h.File) != ".dm_71" || *info.ViewOf != h.Slot || h.ToMS-h.FromMS-info.DurationMS > 100 {
			t.Errorf("%+v is the view of slot %d, for %d ms", h, *info.ViewOf, info.DurationMS)
		}
		kills := slices.DeleteFunc(s.Kills, func(k stats.Kill) bool { return k.Attacker != h.Slot })
		if want, _ := strconv.Atoi(strings.Fields(h.Words)[0]); h.Kind == stats.KillRun && len(kills) < want {
			t.Errorf("%+v shows %d kills", h, len(kills))
		}
	}

	first := cut[0]
	runJSON(t, &own, "highlights", file, "--json", "--player", strings.ToUpper(first.Name), "--game", "1")
	if want := slices.DeleteFunc(listed, func(h highlight) bool { return h.Slot != first.Slot }); len(own) != len(want) || len(own) == len(cut) {
		t.Errorf("%s has %d of the %d highlights, want %d", first.Name, len(own), len(cut), len(want))
	}
	expectExit(t, exitDone, "convert", file, "view.dm_68", "--player", strconv.Itoa(first.Slot))
	expectText(t, exitDone, "highlights view.dm_68 -o seen --format urtdemo", "seen/view-g1-", ".urtdemo\n", "not in this demo's view")
	expectText(t, exitFailed, "highlights view.dm_68 --player nobody", first.Name)
	expectText(t, exitFailed, "highlights view.dm_68 --game 7", "no game 7")
	expectText(t, exitUsage, "highlights view.dm_68 --format tvd", "need -o")
}
