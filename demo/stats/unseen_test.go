package stats_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/msg"
)

// These tests are about players whom a client's demo does not show.

// viewOfA makes the script a client's demo that does not show B.
func (s *script) viewOfA(t *testing.T) *script {
	must(t, s.Header.Configstrings.Set(demo.ConfigSystemInfo, []byte(`\mvd_viewOf\0`)))
	s.at(0).RemovePlayer(1)
	s.at(0).RemoveEntity(1)
	return s
}

func TestAKillLacksItsPositionOnlyIfTheVictimIsOutOfView(t *testing.T) {
	for want, s := range map[string]*script{
		"0,0,0": newScript(`\gamename\baseq3`, false),
		",,":    newScript(`\gamename\baseq3`, false).viewOfA(t),
	} {
		s.frag(1, 0, 1, byRail)
		s.at(1).Entity(101).State.SetVector(msg.EntityPosBase, [3]float32{})
		got := collect(t, s.Source())
		equal(t, "x, y and z", strings.Join(table(t, got, "kills")[1][7:10], ","), want)
		data, err := json.Marshal(got.Kills[0])
		must(t, err)
		equal(t, "the key in "+string(data), strings.Contains(string(data), `"position"`), want != ",,")
	}
}

func TestTheWholeRecordingHasNoZeroForAPlayerOutOfView(t *testing.T) {
	s := newScript(`\gamename\baseq3\g_gametype\4`, true).viewOfA(t)
	s.at(1)
	got := collect(t, s.Source())
	equal(t, "omitted", [][]string{got.Players[0].Omitted, got.Players[1].Omitted}, [][]string{nil, {"score", "captures", "pickups"}})
	rows := table(t, got, "players")
	equal(t, "from score to pickups", [][]string{rows[1][4:11], rows[2][4:11]}, [][]string{strings.Fields("0 0 0 0 0 0 0"), {"", "0", "0", "0", "0", "", ""}})
	must(t, got.WriteText(new(strings.Builder)))
}

func TestAClientsDemoOfAnUnknownModHasOnlyItsOwnScore(t *testing.T) {
	s := newScript(`\gamename\other`, false).viewOfA(t)
	demotest.Join(s.at(1), 2, "C", "")
	s.at(1).RemovePlayer(2)
	demotest.Send(s.at(2), "map_restart\n", demo.Everyone)
	s.frag(3, 0, 1, byRail)
	o, err := stats.ReadOutcome(s.Source())
	must(t, err)
	var got [][]any
	for _, p := range o.Players {
		got = append(got, []any{p.Name, p.Score, p.ScoreUnknown, p.OutsideResult})
	}
	equal(t, "players", got, [][]any{{"A", 1, false, false}, {"B", 0, true, true}, {"C", 0, true, true}})
}

// The game sets every score to 0 as it leaves the intermission, and a view's last scoreboard shows that.
func TestTheResetAfterAnIntermissionChangesNoResult(t *testing.T) {
	s := newScript(`\gamename\baseq3`, false).viewOfA(t)
	s.frag(1, 0, 1, byRail)
	s.announce(2, "Timelimit hit.")
	board := func(seconds float64, a, b int) {
		lines := []mod.ScoreLine{{Slot: 0, Score: a}, {Slot: 1, Score: b}}
		demotest.Send(s.at(seconds), string(mod.Of(s.Header.Configstrings).FormatScoreboard(mod.Scoreboard{Lines: lines})), 0)
		s.at(seconds).Player(0)[msg.PlayerPersistant] = uint32(a)
	}
	board(3, 1, 5)
	board(9, 0, 0)
	got := collect(t, s.Source())
	equal(t, "games", outcomes(got), []string{"0:00 to 0:02: B wins, A 1, B 5"})
	equal(t, "B's score in the recording", got.Players[1].Score, 5)
}
