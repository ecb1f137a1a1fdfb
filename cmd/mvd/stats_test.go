package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func TestInfoKeepsItsKeysForAnUnknownMod(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.mvd")
	writeFile(t, path, toygame.Game{Map: "arena", Mod: "other", Players: []string{"A", "B"}}.File(t, 10))
	var info map[string]any
	runJSON(t, &info, "info", path, "--json")
	if info["redScore"] != 7.0 || info["blueScore"] != 3.0 || info["teamScores"] != false {
		t.Errorf("the JSON is %v", info)
	}
	if out, _ := expectExit(t, exitDone, "info", path); strings.Contains(out, "red 7") {
		t.Errorf("it gives a team score:\n%s", out)
	}
}

func TestResultsOfSeveralGames(t *testing.T) {
	dir := t.TempDir()
	damaged := testbed.Game(t, "rematch")
	damaged[len(damaged)/2] ^= 1
	writeFile(t, filepath.Join(dir, "damaged"), damaged)
	for _, name := range []string{"rematch", "osp-name", "reconnect"} {
		writeFile(t, filepath.Join(dir, name), testbed.Game(t, name))
	}
	t.Chdir(dir)
	for line, want := range map[string]string{
		"info rematch":                                    "red 5, blue 2\n",
		"info rematch --json":                             `"redScore": 5`,
		"info osp-name":                                   " [TAG]one wins\n",
		"info reconnect":                                  "not in the result",
		"info damaged":                                    "may be wrong, since the frames cannot be read",
		"stats rematch":                                   "Game 2, 0:15 to 0:34: red 5, blue 2: red wins\n",
		"stats rematch --game 1":                          "\nred 2, blue 0: red wins\n",
		"stats rematch --table games --csv":               ",true,false,0,0,0,5,2,red\n",
		"stats rematch --game 2 --table hits --csv":       "elapsedMs,attackerName,victimName,weapon,damage,game,clockMs\n",
		"stats reconnect":                                 "dropped from 0:15 to 0:18",
		"stats reconnect --table weapons --game 1":        "accuracySource",
		"stats rematch --game 2 --to 0.5 --table results": "damageGiven",
	} {
		if out, notes := expectExit(t, exitDone, strings.Fields(line)...); !strings.Contains(out+notes, want) {
			t.Errorf("mvd %s lacks %q:\n%s%s", line, want, out, notes)
		}
	}
	expectExit(t, exitUsage, "stats", "rematch", "--game", "0")
	if _, notes := expectExit(t, exitFailed, "stats", "rematch", "--game", "3"); !strings.Contains(notes, "which has 2 games") {
		t.Errorf("a game that is not there: %s", notes)
	}
}
