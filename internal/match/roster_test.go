package match

import (
	"slices"
	"testing"
)

// Ann becomes Anna in the game that crashes, so no recording of a game that counts has both names.
func TestARenameInAGameThatDoesNotCount(t *testing.T) {
	duel := newNight(t).play("dm6", frags("ann bob", 5, 3)).play("dm7", unfinished(frags("anna/ann bob guest", 1, 1, 0))).play("dm7", frags("anna bob", 7, 2))
	duel.play("dm8", unfinished(frags("gg/anna bob", 1, 0))).stop()
	if r := duel.Result(); r.Winner != "anna" || !slices.Equal(r.Sides, []Side{{"anna", true, 2, true}, {"bob", true, 0, false}}) {
		t.Errorf("%q wins, of %v", r.Winner, r.Sides)
	}

	teams := newNight(t, "A", "B").play("dm6", teamGame("ann al", 5, 3, "bob")).play("dm7", unfinished(teamGame("anna/ann al", 1, 1, "bob")))
	for _, n := range []*night{duel, teams.play("dm7", teamGame("anna al", 7, 2, "bob")).stop()} {
		if games := n.Tally().Games; len(games) != 2 || games[0].Players[0].Name != "anna" || games[0].Players[0].PlayedAs != "ann" {
			t.Errorf("the totals get %+v", games)
		}
	}
}
