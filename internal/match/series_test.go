package match

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestTeamsAreFollowedByTheirPlayers(t *testing.T) {
	n := newNight(t, "A", "B").want("A 0, B 0")
	n.play("warm", unfinished(teamGame("b1 a1", 2, 1, "a2 b2")))
	n.play("dm6", teamGame("a1 a2 a3", 9, 4, "b1 b2 b3"))
	n.play("dm7", teamGame("b1 sub new/b3", 8, 7, "A1 x/a2 a3"))
	n.want("A 1, B 1 | Red 2, Blue 1 unfinished | A 9*, B 4 | A 7, B 8*")
	n.play("dm8", teamGame("sub", 1, 2, "x"), unfinished(teamGame("x", 5, 0, "sub")))
	n.stop().want("A 2*, B 1 | Red 2, Blue 1 unfinished | A 9*, B 4 | A 7, B 8* | A 2*, B 1 | A 5, B 0 unfinished")
	for _, p := range n.Result().Games[2].Players {
		if isB := p.Team == red; p.Won != isB || p.Side != map[bool]string{true: "B", false: "A"}[isB] {
			t.Errorf("got %+v", p)
		}
	}
}

func TestTeamsThatNobodyNamed(t *testing.T) {
	n := newNight(t).want("").play("dm6", teamGame("ann", 3, 1, "bob")).want("Red 1, Blue 0 | Red 3*, Blue 1")
	n.play("dm7", teamGame("bob", 0, 2, "ann")).stop()
	n.want("ann's team 2*, bob's team 0 | ann's team 3*, bob's team 1 | ann's team 2*, bob's team 0")
	if n.Result().Sides[0].Named {
		t.Error("a made-up name counts as one")
	}
}

func TestNamesThatTheModShows(t *testing.T) {
	first := withModNames(teamGame("c", 3, 1, "p"), "Cows", "Pigs")
	newNight(t, "pigs", "cows").play("dm6", first).want("pigs 0, cows 1 | pigs 1, cows 3*")
	n := newNight(t).play("dm6", first)
	n.play("dm7", withModNames(teamGame("p", 5, 2, "c"), "Cows", "Pigs")) // only the players have changed sides
	n.play("dm8", withModNames(teamGame("x", 7, 6, "y"), "Pigs", "Blue"))
	n.stop().want("Cows 1, Pigs 2* | Cows 3*, Pigs 1 | Cows 2, Pigs 5* | Cows 6, Pigs 7*")
}

func TestNoGuessAtSides(t *testing.T) {
	shuffled := func() *night {
		return newNight(t, "A", "B").play("dm6", teamGame("a b", 2, 1, "c d")).play("dm7", teamGame("a c", 4, 3, "b d")).stop()
	}
	const unclear = "A 1, B 0 | A 2*, B 1 | Red 4, Blue 3 unclear"
	if note := shuffled().want(unclear).Result().Note; !strings.Contains(note, "game 2") {
		t.Errorf("the note is %q", note)
	}
	for _, said := range []RedSide{{Recording: 2}, {Map: "DM7"}, {Game: 2}} {
		n := shuffled()
		said.Team = "b"
		n.say(Statement{Red: []RedSide{said}}).want("A 1, B 1 draw | A 2*, B 1 | A 3, B 4*")
		said.Team = ""
		n.say(Statement{Red: []RedSide{said}}).want(unclear)
	}
	shuffled().correct(Correction{Kind: Score, Game: 2, Scores: map[string]int{"A": 4, "B": 3}}).want("A 2*, B 0 | A 2*, B 1 | A 4*, B 3")
}

func TestWhoIsRedCanBeSaidInAdvance(t *testing.T) {
	n := newNight(t, "A", "B").say(Statement{Red: []RedSide{{Team: "B", Recording: 1}}})
	n.play("dm6", teamGame("b", 2, 1, "a"), teamGame("a", 5, 3, "b")) // two halves on one map
	n.want("A 1, B 1 | A 1, B 2* | A 5*, B 3")
}

func TestDuelsAndFreeForAll(t *testing.T) {
	duel := func(names ...string) *night {
		return newNight(t, names...).play("a", frags("[x]ann b0b", 5, 3)).play("b", frags("rob/b0b [x]ann", 9, 2)).play("c", frags("rob [x]ann", 1, 0)).stop()
	}
	duel().want("[x]ann 1, rob 2* | [x]ann 5*, rob 3 | [x]ann 2, rob 9* | [x]ann 0, rob 1*")
	duel("Bob", "Ann").want("Ann 1, Bob 2* | Ann 5*, Bob 3 | Ann 2, Bob 9* | Ann 0, Bob 1*")

	n := newNight(t).play("a", frags("a b c", 9, 8, 7)).play("b", frags("c a b", 5, 4, 3), teamGame("a", 1, 0, "b")).play("c", frags("c d", 2, 1)).stop()
	n.want("c 2*, a 1, b 0, d 0 | a 9*, b 8, c 7 | c 5*, a 4, b 3 | Red 1, Blue 0 outside | c 2*, d 1")
	n.correct(Correction{Kind: Score, Game: 1, Scores: map[string]int{"b": 10}})
	n.want("c 2*, b 1, a 0, d 0 | b 10*, a 9, c 7 | c 5*, a 4, b 3 | Red 1, Blue 0 outside | c 2*, d 1")

	newNight(t).play("a", frags("same same", 2, 1)).stop().want("same 1*, same (2) 0 | same 2*, same (2) 1")
}

func TestGamesThatAreNotPartOfTheMatch(t *testing.T) {
	caught := teamGame("x", 9, 0, "y")
	caught.StartClockMS = 60_000
	n := newNight(t, "A", "B")
	n.StartTime = evening.Add(6 * time.Minute)
	n.play("dm6", caught, teamGame("a", 1, 2, "b")).play("next", Game{Teams: make([]GameTeam, 2)})
	n.stop().want("A 0, B 1* | Red 9, Blue 0 outside | A 1, B 2*")
}

func TestNoWinnerWhileGamesMayBeMissing(t *testing.T) {
	n := newNight(t, "A", "B").play("dm6", teamGame("a", 2, 1, "b")).play("dm7", Game{Teams: make([]GameTeam, 2)})
	n.Recordings[1].Gaps = []Gap{{Frame: 12000, Cause: "server_lost"}}
	n.Lapse(EndServerLost, n.now)
	n.Seal()
	n.Conclude()
	n.want("A 1, B 0 | A 2*, B 1 | Red 0, Blue 0 unfinished").stop().want("A 1*, B 0 | A 2*, B 1 | Red 0, Blue 0 unfinished")

	n = newNight(t, "A", "B").play("dm6", teamGame("a", 2, 1, "b"))
	n.MarkLost(2)
	n.stop().want("A 1, B 0 | A 2*, B 1")
	n.correct(Correction{Kind: Score, Add: true, Scores: map[string]int{"A": 3, "B": 0}}).want("A 2*, B 0 | A 2*, B 1 | A 3*, B 0")
}

func TestContinuationsShareOneSeries(t *testing.T) {
	first := newNight(t, "A", "B").play("dm6", teamGame("a", 2, 1, "b")).play("dm7", unfinished(teamGame("b", 3, 3, "a gone")))
	first.Lapse(EndServerLost, first.now)
	first.stop()
	second := &night{first.Continuation(first.now), t, first.now}
	second.ID = "final-2"
	parts := []*Match{first.Match, second.Match}
	for _, m := range parts {
		m.SetParts([]Part{{first.ID, first.Key}, {second.ID, second.Key}})
	}
	share := func(want string) {
		t.Helper()
		for _, m := range parts {
			m.Share(parts)
			if wantResult(t, m, want); m.Share(parts) {
				t.Error("sharing again changes something")
			}
		}
	}
	rest := teamGame("b", 4, 6, "z/a")
	rest.StartClockMS = 600_050
	second.play("dm7", rest)
	share("A 2, B 0 | A 2*, B 1 | A 6*, B 4")
	second.stop()
	share("A 2*, B 0 | A 2*, B 1 | A 6*, B 4")
	kills := map[string]int{}
	for _, p := range first.Result().Games[1].Players {
		kills[p.Name] = p.Kills
	}
	if !reflect.DeepEqual(kills, map[string]int{"b": 2, "z": 2, "gone": 1}) || first.Recordings[1].Games[0].Players[0].Team != red {
		t.Errorf("the kills are %v, and the first piece has %+v", kills, first.Recordings[1].Games)
	}
	wantResult(t, first.AsOf(second.now.Add(-time.Second)), "A 1, B 0 | A 2*, B 1 | A 3, B 3 unfinished")

	second.correct(Correction{Kind: Void, Game: 2})
	share("A 1*, B 0 | A 2*, B 1 | A 6, B 4 void")
	first.ForgetPart(second.Key)
	first.want("A 1*, B 0 | A 2*, B 1 | A 3, B 3 void")
}

func BenchmarkResult(b *testing.B) {
	const first, second = "a1 a2 a3 a4", "b1 b2 b3 b4"
	n := newNight(b, "A", "B").play("a", teamGame(first, 2, 1, second)).play("b", teamGame(second, 2, 1, first)).play("c", teamGame(first, 2, 1, second)).stop()
	for b.Loop() {
		n.Result()
	}
}
