package archive

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/testbed"
)

// matchOf makes a match of these files, played one after another.
func matchOf(files ...[]byte) *match.Match {
	var recordings []match.Recording
	for i, file := range files {
		r := match.Recording{Number: i + 1}
		summary := must(must(demo.NewReader(section(file), int64(len(file)))).Summary())
		summary.Anchors = nil
		r.Describe(summary, int64(len(file)), "")
		must(0, AddResult(&r, section(file)))
		recordings = append(recordings, r)
	}
	return importedMatch("final", nil, recordings...)
}

func gamesText(r *match.Result) string {
	var games []string
	for _, g := range r.Games {
		text := string(g.Status)
		for _, side := range g.Sides {
			text += fmt.Sprint(" ", side.Name, " ", *side.Score)
		}
		games = append(games, text)
	}
	return strings.Join(games, ", ") + ": " + r.Winner
}

// The right values are from the game's own log: see testdata/games.
func TestResultsOfRecordedGames(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"rematch":               "counted Red 2 Blue 0, counted Red 5 Blue 2: Red",
		"restart-after-the-end": "counted Red 1 Blue 6: Blue",
		"duel-queue":            "counted Sarge 3 Grism 2, counted Sarge 0 Major 1: ",
		"warm-up":               "counted Red 18 Blue 27: Blue",
	} {
		if got := gamesText(matchOf(testbed.Game(t, name)).Result()); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAGameInTwoRecordingsCountsOnce(t *testing.T) {
	t.Parallel()
	file := testbed.Game(t, "warm-up")
	whole := matchOf(file)
	game := whole.Recordings[0].Games[0]
	middle := time.Duration(game.StartMS+game.EndMS) / 2 * time.Millisecond
	var first, second bytes.Buffer
	must(0, export.Write(t.Context(), &first, section(file), int64(len(file)), export.Options{Format: export.MVD, To: middle}))
	must(0, export.Write(t.Context(), &second, section(file), int64(len(file)), export.Options{Format: export.MVD, From: middle + time.Millisecond}))

	rows := func(r *match.Result) (rows []string) {
		for _, p := range r.Games[0].Players {
			rows = append(rows, fmt.Sprintln(p.Name, p.Side, *p.Score, p.Kills, p.Deaths))
		}
		return slices.Sorted(slices.Values(rows))
	}
	joined := matchOf(first.Bytes(), second.Bytes()).Result()
	if gamesText(joined) != gamesText(whole.Result()) || !slices.Equal(rows(joined), rows(whole.Result())) || joined.Games[0].Partial {
		t.Errorf("got %s\n%s\nwant\n%s", gamesText(joined), rows(joined), rows(whole.Result()))
	}
	// After a crash the game begins again.
	if got := gamesText(matchOf(first.Bytes(), file).Result()); !strings.HasPrefix(got, "unfinished") || !strings.HasSuffix(got, ", counted Red 18 Blue 27: Blue") {
		t.Errorf("got %s", got)
	}
}

func TestOldContinuationsGetOneResult(t *testing.T) {
	t.Parallel()
	a := newArchive(t)
	first, second := addOld(t, a, "final", testbed.Game(t, "restart-after-the-end")), addOld(t, a, "final-2", testbed.Game(t, "restart-after-the-end"))
	for _, m := range []*match.Match{first, second} {
		must(a.Catalog.Change(t.Context(), m, func(tx *catalog.Tx, m *match.Match) error {
			m.SetParts(append(first.AllParts(), second.AllParts()...))
			return tx.Save(t.Context(), m)
		}))
	}
	resultOf := func(id string) *match.Result { return must(a.Catalog.Match(t.Context(), id)).Result() }
	if r := resultOf("final"); r != nil {
		t.Fatalf("before its files are read, it has %+v", r)
	}
	must(a.correctResults(t.Context(), catalog.Job{}))
	for _, id := range []string{"final", "final-2"} {
		if got := gamesText(resultOf(id)); got != "counted Red 1 Blue 6, counted Red 1 Blue 6: Blue" {
			t.Errorf("%s: got %s", id, got)
		}
	}
	must(a.Catalog.Change(t.Context(), second, func(tx *catalog.Tx, m *match.Match) error { return tx.Delete(t.Context(), m) }))
	if got := gamesText(resultOf("final")); got != "counted Red 1 Blue 6: Blue" {
		t.Errorf("without the continuation: got %s", got)
	}
}
