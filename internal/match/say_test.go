package match

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

func twoGames(t *testing.T) *night {
	return newNight(t, "A", "B").play("dm6", teamGame("a", 2, 1, "b")).play("dm7", unfinished(teamGame("b", 4, 3, "a"))).stop()
}

const asRecorded = "A 1*, B 0 | A 2*, B 1 | A 3, B 4 unfinished"

func TestCorrectionsAndTheirUndoing(t *testing.T) {
	for want, c := range map[string]Correction{
		"A 0, B 0 | A 2, B 1 void | A 3, B 4 unfinished":          {Kind: Void, Game: 1},
		"A 0, B 1* | A 2, B 1* | A 3, B 4 unfinished":             {Kind: Forfeit, Game: 1, Winner: " b "},
		"A 0, B 0 draw | A 2, B 2 | A 3, B 4 unfinished":          {Kind: Score, Game: 1, Scores: map[string]int{"b": 2}},
		"A 1, B 1 draw | A 2*, B 1 | A -1, B 4*":                  {Kind: Score, Game: 2, Scores: map[string]int{"A": -1}},
		"A 2*, B 0 | A 2*, B 1 | A 3, B 4 unfinished | A -*, B -": {Kind: Forfeit, Game: 3, Add: true, Map: "dm8", Winner: "A"},
	} {
		n := twoGames(t).correct(c).want(want)
		made := n.now
		n.correct(c).want(want) // a bot's second try
		wantResult(t, n.AsOf(made.Add(-time.Microsecond)), asRecorded)

		manifest, err := n.Manifest()
		rebuilt, parseErr := ParseManifest(manifest)
		if err != nil || parseErr != nil || !reflect.DeepEqual(viewOf(rebuilt), viewOf(n.Match)) || !strings.Contains(string(manifest), `"result"`) {
			t.Errorf("%v, %v: the manifest is %s", err, parseErr, manifest)
		}

		n.correct(Correction{Kind: Undo, Game: c.Game}).want(asRecorded)
		wantResult(t, n.AsOf(made), want)
		if log := n.Result().Corrections; len(log) != 2 || log[0].By != "anna" || !log[0].Time.Equal(made) || log[1].Kind != Undo {
			t.Errorf("the corrections are %+v", log)
		}
	}
}

// viewOf returns the result without the difference between empty and absent lists.
func viewOf(m *Match) *Result {
	r := m.Result()
	for _, g := range r.Games {
		for i := range g.Players {
			g.Players[i].OtherNames = nil
		}
	}
	return r
}

func TestCorrectionsFollowARename(t *testing.T) {
	n := twoGames(t).correct(Correction{Kind: Forfeit, Game: 2, Winner: "B"})
	n.name("Alpha", "Beta").want("Alpha 1, Beta 1 draw | Alpha 2*, Beta 1 | Alpha 3, Beta 4*")
	n = twoGames(t).correct(Correction{Kind: Forfeit, Game: 2, Winner: "B"})
	before := n.now
	n.name("B", "A").want("B 2*, A 0 | B 2*, A 1 | B 3*, A 4") // the colours were given the wrong way round
	wantResult(t, n.AsOf(before), "A 1, B 1 draw | A 2*, B 1 | A 3, B 4*")
}

func TestForfeitBeforeAnyPlay(t *testing.T) {
	late := Correction{Kind: Forfeit, Add: true, Winner: "Bob"}
	newNight(t, "Ann", "Bob").correct(late).stop().want("Ann 0, Bob 1* | Ann -, Bob -*")

	n := newNight(t, "Ann", "Bob").correct(late)
	n.now = n.now.Add(time.Minute)
	n.play("dm6", frags("x y", 3, 1)).stop().want("x 1, y 0 | x -, y - unclear | x 3*, y 1")
	n.name("y", "x").want("x 2*, y 0 | x -*, y - | x 3*, y 1")
}

func TestBadStatementsChangeNothing(t *testing.T) {
	correction := func(c Correction) Statement { return Statement{Teams: &[2]string{"A", "C"}, Correction: &c} }
	for want, said := range map[string]Statement{
		"name both":           {Teams: &[2]string{"A", " "}},
		"both are called":     {Teams: &[2]string{"A", "a"}},
		"printable":           {Teams: &[2]string{"A", "B\nC"}},
		"the limit is 64":     {Teams: &[2]string{"A", strings.Repeat("b", 65)}},
		"not been named":      {Teams: &[2]string{}, Red: []RedSide{{Team: "A", Recording: 1}}},
		"one of a recording":  {Red: []RedSide{{Team: "A", Recording: 1, Game: 1}}},
		"no recording 3":      {Red: []RedSide{{Team: "A", Recording: 3}}},
		`sides are ["A" "B"]`: {Red: []RedSide{{Team: "C", Recording: 1}}},
		`sides are ["A" "C"]`: correction(Correction{Kind: Forfeit, Game: 1, Winner: "B"}),
		"its kind":            correction(Correction{Game: 1}),
		"needs a winner":      correction(Correction{Kind: Forfeit, Game: 1}),
		"the result lists 2":  correction(Correction{Kind: Void, Game: 3}),
		"was recorded":        correction(Correction{Kind: Void, Game: 2, Add: true}),
		"score of each side":  correction(Correction{Kind: Score, Add: true, Scores: map[string]int{"A": 1}}),
		"give one":            correction(Correction{Kind: Score, Game: 1, Scores: map[string]int{"A": 1, "a": 2}}),
	} {
		n := twoGames(t)
		if err := n.try(said); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		n.want(asRecorded)
	}
}

func TestARestoredCatalogKeepsBothSidesCorrections(t *testing.T) {
	stored := twoGames(t)
	own := &night{new(*stored.Match), t, stored.now.Add(time.Hour)}
	stored.correct(Correction{Kind: Void, Game: 1}).Revision++
	own.correct(Correction{Kind: Forfeit, Game: 2, Winner: "B"}).Revision++
	own.Merge(stored.Match)
	if own.want("A 0, B 1* | A 2, B 1 void | A 3, B 4*"); own.Revision <= stored.Revision {
		t.Error("the merged match would not get a manifest")
	}
}
