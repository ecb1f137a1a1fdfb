package export_test

import (
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/stats"
)

// seriesOf reads maps apart by "|", players by spaces, and one player's names by ">". A name that ends in "*" is a spectator's.
func seriesOf(text string) (series [][]stats.Player) {
	for names := range strings.SplitSeq(text, "|") {
		var players []stats.Player
		for slot, history := range strings.Fields(names) {
			p := stats.Player{Slot: slot, LeftMS: 60_000}
			for i, name := range strings.Split(history, ">") {
				p.Name, p.Team = name, "free"
				if name, watches := strings.CutSuffix(name, "*"); watches {
					p.Name, p.Team = name, "spectator"
				}
				p.History = append(p.History, stats.Change{ElapsedMS: int64(i) * 10_000, Name: p.Name, Team: p.Team})
			}
			players = append(players, p)
		}
		series = append(series, players)
	}
	return series
}

func TestFollow(t *testing.T) {
	for _, c := range []struct{ series, player, want string }{
		{"A B | B | B A", "a", "a - a"},
		{"A>X B | B | B X>Y | Y", "A", "A - X Y"},
		{"A B | A>X>Y | Y", "Y", "A Y Y"},
		{"A | A>X>Y | Y", "X", "A X Y"},
		{"A>B>A B | B", "A", "A -"},                     // who took another's name for a joke
		{"A>UnnamedPlayer | UnnamedPlayer", "A", "A -"}, // which anyone may be called
		{"A>X | X X", "A", "A -"},
		{"A | A* | A>A*", "A", "A - A"},
		{"A* | B | A*", "A", "A - A"}, // a caster plays nowhere
		{"A B | A", "1", "1 -"},
		{"A | B", "C", "- -"},
	} {
		var got []string
		for _, a := range export.Follow(seriesOf(c.series), c.player) {
			if a.Check(c.player) != nil {
				a.Player = "-"
			}
			got = append(got, a.Player)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %q: got %q, want %s", c.player, c.series, got, c.want)
		}
	}
}
