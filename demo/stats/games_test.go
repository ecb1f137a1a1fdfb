package stats_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/msg"
)

// These tests play made-up games, as the mods that no test can run send them.

// script writes a match in which A has slot 0 and B slot 1. Server time is elapsed time plus 1000.
type script struct {
	*demotest.Match
	kills int
}

func newScript(serverInfo string, teams bool) *script {
	s := &script{Match: demotest.NewMatch()}
	_ = s.Header.Configstrings.Set(demo.ConfigServerInfo, []byte(serverInfo)) // one that is too long is left out
	f := s.Step()
	for slot, name := range []string{"A", "B"} {
		info := ""
		if teams {
			info = fmt.Sprint(`\t\`, 1+slot)
		}
		demotest.Join(f, slot, name, info)
		f.Player(slot)[msg.PlayerStats] = 100
	}
	return s
}

// at plays on until an elapsed time in seconds, and returns the frame there.
func (s *script) at(seconds float64) *demo.Frame {
	for float64(len(s.Frames)-1) < seconds*20 {
		s.Step()
	}
	return s.Frames[len(s.Frames)-1]
}

func (s *script) set(seconds float64, index int, value string) {
	demotest.Set(s.at(seconds), index, value)
}

// announce prints a line for each player in turn, as CPMA and OSP do.
func (s *script) announce(seconds float64, line string) {
	demotest.Send(s.at(seconds), "print \""+line+"\n\"", 0, 1)
}

// frag is a kill that scores a point.
func (s *script) frag(seconds float64, attacker, victim int, means uint32) {
	s.kills++
	f := s.at(seconds)
	kill(f, 100+s.kills, uint32(attacker), uint32(victim), means)
	f.Player(attacker)[msg.PlayerPersistant]++
}

const (
	byRocket, bySplash, byRail = 6, 7, 10
	cpmaGame, cpmaScores       = 672, 710
)

func cpmaTeamGame() *script {
	s := newScript(`\gamename\cpma\g_gametype\3`, true)
	const rest = `\tl\1\cr\1\cb\1\nr\^1Cows\nb\Pigs\sr\0\sb\0`
	s.set(0, cpmaGame, `tw\-1`+rest)
	s.frag(1, 1, 0, byRail) // in the warm-up
	s.set(2, cpmaGame, `tw\6000`+rest)
	s.set(5, cpmaGame, `tw\0\ts\6000`+rest)
	s.at(5).Player(1)[msg.PlayerPersistant] = 0
	s.set(15, cpmaGame, `tw\0\ts\6000\te\10000`+rest)
	s.set(25, cpmaGame, `tw\0\ts\6000\td\10000`+rest)
	s.announce(75, "^3Overtime! 2 minutes added")
	s.frag(80, 0, 1, byRail)
	s.set(80, cpmaScores, `sr\1\sb\0`)
	s.announce(85, "Timelimit hit")
	demotest.Send(s.at(86), "xstats2 0 128 3 9 1 0 0 0 900 450 0 0 0 0 0 0 0 0 abav 1 1 0", 0, 1)
	s.set(90, cpmaGame, `tw\-1`+rest)
	s.set(90, cpmaScores, `sr\0\sb\0`)
	s.at(92)
	return s
}

func TestACPMAGameWithATimeOutAndAnOvertime(t *testing.T) {
	s := collect(t, cpmaTeamGame().Source())
	equal(t, "games", outcomes(s), []string{"0:05 to 1:25, 1 time-out, 1 overtime: red (Cows) 1, blue (Pigs) 0: red wins"})
	g := s.Games[0]
	equal(t, "time-outs", g.TimeOuts, []stats.Period{{StartMS: 15_000, EndMS: 25_000}})
	equal(t, "the kills' times", []stats.GameTime{s.Kills[0].GameTime, s.Kills[1].GameTime}, []stats.GameTime{{}, inGame(1, 65_000)})
	equal(t, "the clock's 1:05", g.Elapsed(65*time.Second), 80*time.Second)
	a, b := rowOf(t, g, "A"), rowOf(t, g, "B")
	equal(t, "what the mod reported", []any{*a.DamageGiven, *a.DamageTaken, a.DamageSource, a.Weapons},
		[]any{900, 450, stats.Reported, []stats.WeaponUse{{Weapon: "railgun", Shots: new(9), Hits: new(3), Kills: 1}}})
	if row, err := json.Marshal(b); err != nil || strings.Contains(string(row), "damage") || b.Kills != 0 {
		t.Errorf("nothing shows B's damage, and his one kill was in the warm-up: %s, %v", row, err)
	}
}

func TestARangeHasNoneOfWhatCameBeforeIt(t *testing.T) {
	s, err := stats.CollectRange(cpmaTeamGame().Source(), stats.Range{Game: 1, From: 30 * time.Second})
	must(t, err)
	g := s.Games[0]
	equal(t, "games", outcomes(s), []string{"0:45 to 1:25, recorded from 0:30 on its clock, 1 overtime: red (Cows) 1, blue (Pigs) 0: red wins"})
	equal(t, "the clock's 1:05", g.Elapsed(65*time.Second), 80*time.Second)
	equal(t, "the mod's report of the whole game", rowOf(t, g, "A").DamageSource, stats.Source(""))
}

func TestTheOneWhoStaysWinsAForfeit(t *testing.T) {
	s := newScript(`\gamename\cpma\g_gametype\1`, false)
	s.set(0, cpmaGame, `tw\0\ts\1000`)
	s.frag(5, 1, 0, byRail)
	s.set(5, cpmaScores, `sb\1\sr\0`)
	demotest.Leave(s.at(9), 1)
	s.set(9, cpmaGame, `tw\-1`)
	s.at(12)
	equal(t, "a duel", outcomes(collect(t, s.Source())), []string{"0:00 to 0:09: A wins by forfeit, A 0, B 1"})
	o, err := stats.ReadOutcome(s.Source())
	must(t, err)
	equal(t, "its outcome", []any{o.Forfeited, o.Winner.Player, o.Players[1].Score}, []any{true, 0, 1})

	s = newScript(`\gamename\cpma\g_gametype\3`, true)
	s.set(0, cpmaGame, `tw\0\ts\1000\cr\1\cb\1`)
	s.set(5, cpmaScores, `sr\2\sb\7`)
	s.set(9, demo.ConfigPlayers+1, `n\B\t\3`)
	s.set(9, cpmaGame, `tw\-1\cr\1\cb\0`)
	s.at(12)
	got := collect(t, s.Source())
	equal(t, "a team game", outcomes(got), []string{"0:00 to 0:09: red 2, blue 7: red wins by forfeit"})
	equal(t, "the team of the one who went to watch", []string{rowOf(t, got.Games[0], "B").Team, got.Players[1].Team}, []string{"blue", "blue"})
}

// CPMA goes back to its warm-up after the last round, and only then announces the end.
func TestAGameOfRoundsThatEndsLate(t *testing.T) {
	s := newScript(`\gamename\cpma\g_gametype\5`, true)
	s.set(0, cpmaGame, `tw\3000`)
	s.set(2, cpmaGame, `tw\0\ts\3000`)
	s.frag(5, 0, 1, byRail)
	s.set(6, cpmaGame, `tw\10000\ts\3000\sr\1`)
	s.set(9, cpmaGame, `tw\0\ts\10000\sr\1`)
	s.frag(12, 0, 1, byRail)
	s.set(13, cpmaGame, `tw\-1\sr\2`)
	s.at(13).Player(0)[msg.PlayerPersistant] = 0
	s.announce(14, "Match Over!")
	s.at(20)
	got := collect(t, s.Source())
	equal(t, "games", outcomes(got), []string{"0:02 to 0:13, 2 rounds: red 2, blue 0: red wins"})
	equal(t, "A's score, and the clock of the last kill", []any{got.Players[0].Score, got.Kills[1].GameTime}, []any{2, inGame(1, 10_000)})
	checkConsistent(t, s.Match)
}

// The commands are those of a real server, which counts down to the first round only once both teams have players.
func TestOpenArenasRounds(t *testing.T) {
	s := newScript(`\gamename\baseoa\g_gametype\8`, true)
	demotest.Send(s.at(2), "elimination 0 0 4000", 0, 1)
	s.set(10, demo.ConfigBlueScore, "1")
	demotest.Send(s.at(10), "elimination 0 1 14000", 0, 1)
	s.set(20, demo.ConfigBlueScore, "2")
	demotest.Send(s.at(20), "elimination 0 2 24000", 0, 1)
	s.set(20, demo.ConfigIntermission, "1")
	after := func(blue int) []stats.Team { return []stats.Team{{Team: "red"}, {Team: "blue", Score: blue}} }
	equal(t, "rounds", collect(t, s.Source()).Games[0].Rounds, []stats.Round{
		{StartMS: 3000, EndMS: 10_000, Teams: after(1)}, {StartMS: 13_000, EndMS: 20_000, Teams: after(2)},
	})
}

func TestFreezeTagHasRoundsAndThaws(t *testing.T) {
	s := newScript(`\gamename\osp\g_gametype\3\capturelimit\2`, true)
	s.set(0, 873, "1")
	s.set(0, demo.ConfigLevelStart, "1000")
	demotest.Join(s.at(1), 2, "C", `\t\1`)
	s.frag(3, 1, 2, byRail)
	kill(s.at(4), 90, 0, 2, 0)
	s.frag(10, 0, 1, byRail)
	s.set(10, demo.ConfigRedScore, "1")
	s.frag(20, 2, 1, byRail)
	s.set(20, demo.ConfigRedScore, "2")
	s.set(20, demo.ConfigIntermission, "qtrue")
	s.at(22)
	got := collect(t, s.Source())
	equal(t, "games", outcomes(got), []string{"0:00 to 0:20, 2 rounds: red 2, blue 0: red wins"})
	a, c := rowOf(t, got.Games[0], "A"), rowOf(t, got.Games[0], "C")
	equal(t, "a thaw is no kill", []int{len(got.Kills), a.Thaws, a.TeamKills, c.Deaths}, []int{3, 1, 0, 1})
}

func TestAPersonHasOneRowThroughRenamesAndReconnects(t *testing.T) {
	s := newScript(`\gamename\baseq3`, false)
	s.frag(1, 0, 1, byRail)
	s.set(2, demo.ConfigPlayers, `n\^1Renamed`)
	demotest.Leave(s.at(3), 0)
	demotest.Join(s.at(4), 0, "Stranger", "")
	demotest.Join(s.at(6), 5, "A", "")
	s.frag(7, 5, 1, byRail)
	demotest.Leave(s.at(8), 0)
	s.set(9, demo.ConfigIntermission, "1")
	demotest.Join(s.at(10), 0, "Late", "")
	g := collect(t, s.Source()).Games[0]
	a, stranger := rowOf(t, g, "A"), rowOf(t, g, "Stranger")
	equal(t, "A", []any{len(g.Players), a.Slot, a.Kills, a.Drops, a.Left}, []any{3, 5, 2, []stats.Period{{StartMS: 3000, EndMS: 6000}}, false})
	equal(t, "the stranger", []any{stranger.Drops, stranger.Left}, []any{[]stats.Period{{StartMS: 8000, EndMS: 9000}}, true})

	o, err := stats.ReadOutcome(s.Source())
	must(t, err)
	var outside []string
	for _, p := range o.Players {
		if p.OutsideResult {
			outside = append(outside, p.Name)
		}
	}
	equal(t, "the outcome", []any{o.Words, outside}, []any{"A wins", []string{"^1Renamed", "Late"}})
}

func TestABotIsRenamedOnlyIfTheGameSaysSo(t *testing.T) {
	s := newScript(`\gamename\baseq3`, false)
	demotest.Join(s.at(1), 2, "Sarge", `\skill\5`)
	s.frag(2, 2, 1, byRail)
	s.set(3, demo.ConfigPlayers+2, `n\^1[A]^7Sarge\skill\5`)
	s.announce(3, "Sarge^7 renamed to ^1[A]^7Sarge")
	s.frag(4, 2, 1, byRail)
	s.set(5, demo.ConfigPlayers+2, `n\Grunt\skill\5`)
	g := collect(t, s.Source()).Games[0]
	equal(t, "rows and kills", []int{len(g.Players), rowOf(t, g, "[A]Sarge").Kills, rowOf(t, g, "Grunt").Kills}, []int{4, 2, 0})
}

func TestAnUnfinishedGameOfFlagsShowsAtNoScore(t *testing.T) {
	s := newScript(`\gamename\baseq3\g_gametype\4`, true)
	s.set(1, demo.ConfigRedScore, "1")
	s.announce(2, "Timelimit hit.")
	demotest.Send(s.at(5), "map_restart", demo.Everyone)
	s.set(5, demo.ConfigRedScore, "0")
	s.set(5, demo.ConfigLevelStart, "6000")
	s.frag(10, 0, 1, byRail)
	got := collect(t, s.Source())
	equal(t, "games", outcomes(got), []string{"0:00 to 0:02: red 1, blue 0: red wins", "0:05 to 0:10: red 0, blue 0: not finished"})
	equal(t, "result", got.Result(), "red 1, blue 0: red wins")
}

func TestAClientsDemoLeavesOutWhatItDoesNotShowOfOthers(t *testing.T) {
	s := newScript(`\gamename\baseq3\g_gametype\4`, true).viewOfA(t)
	s.at(1)
	b := rowOf(t, collect(t, s.Source()).Games[0], "B")
	equal(t, "B", []*int{b.Score, b.Captures, b.Pickups, b.DamageGiven}, []*int{nil, nil, nil, nil})
	demotest.Send(s.at(2), "print \"B^7 captured the RED flag!\n\"", 0)
	equal(t, "his captures, once the game announces them", rowOf(t, collect(t, s.Source()).Games[0], "B").Captures, new(1))
}

func TestOSPsTeamChatHasItsSpeaker(t *testing.T) {
	s := newScript(`\gamename\osp\g_gametype\3`, true)
	demotest.Send(s.at(1), "tchat \"\x19(B^N^7\x19) (Quad)\x19: ^5taken\"", 1)
	line := collect(t, s.Source()).Chat[0]
	equal(t, "the line", []any{line.Kind, line.Player, line.Name, line.Text}, []any{"team", 1, "B", "taken"})
}

func TestAnAnswerToOnePlayerEndsNoGame(t *testing.T) {
	s := newScript(`\gamename\baseq3`, false)
	s.frag(1, 0, 1, byRail)
	demotest.Send(s.at(2), "print \"No such map: A hit the fraglimit.\n\"", 0)
	s.frag(3, 1, 0, byRail)
	s.frag(4, 1, 0, byRail)
	s.announce(4, "B hit the fraglimit.")
	equal(t, "games", outcomes(collect(t, s.Source())), []string{"0:00 to 0:04: B wins, A 1, B 2"})
}

func TestAnUnknownModHasNoTeamScoreOrWinner(t *testing.T) {
	s := newScript(`\gamename\other\g_gametype\3`, true)
	s.frag(1, 0, 1, byRail)
	s.set(1, demo.ConfigRedScore, "1")
	s.set(2, demo.ConfigIntermission, "1")
	o, err := stats.ReadOutcome(s.Source())
	must(t, err)
	equal(t, "the outcome", []any{o.Teams, o.Red, o.Words, o.Players[0].Score, o.Players[0].OutsideResult}, []any{false, 0, "", 1, false})
}

// shoot has A fire a weapon that hits at once. It hurts B by so much, or misses.
func (s *script) shoot(seconds float64, weapon, damage uint32) {
	f := s.at(seconds)
	a, b := f.Player(0), f.Player(1)
	a[msg.PlayerWeapon], a[msg.PlayerEvents+int(a[msg.PlayerEventSequence]%2)] = weapon, mod.EventFire
	if a[msg.PlayerEventSequence]++; damage > 0 {
		a[mod.PlayerHits]++
		b[msg.PlayerStats] -= damage
		b[msg.PlayerDamageEvent]++
		b[msg.PlayerDamageCount], b[mod.PlayerAttacker] = damage, 0
	}
}

func TestHitsComeFromTheStates(t *testing.T) {
	s := newScript(`\gamename\baseq3`, false)
	s.shoot(1, mod.MachineGun, 7)
	s.shoot(2, mod.MachineGun, 0)
	s.shoot(3, mod.Railgun, 80)
	b := s.at(4).Player(1) // a fall
	b[msg.PlayerStats], b[msg.PlayerDamageCount], b[mod.PlayerAttacker] = 3, 10, msg.WorldSlot
	got := collect(t, s.Source())
	equal(t, "the table", table(t, got, "hits"), [][]string{
		{"elapsedMs", "attackerName", "victimName", "weapon", "damage", "game", "clockMs"},
		{"1000", "A", "B", "machine gun", "7", "1", "2000"},
		{"3000", "A", "B", "railgun", "80", "1", "4000"},
	})
	a := rowOf(t, got.Games[0], "A")
	shots, hits, _ := a.Accuracy()
	equal(t, "totals", []any{*a.DamageGiven, *rowOf(t, got.Games[0], "B").DamageTaken, shots, hits, a.AccuracySource}, []any{87, 87, 3, 2, stats.Derived})
}

func TestHighlights(t *testing.T) {
	s := newScript(`\gamename\baseq3\g_gametype\4`, true)
	s.set(0, 5, "-1") // a warm-up, in which nothing is one
	for _, second := range []float64{1, 2, 3} {
		s.frag(second, 0, 1, bySplash)
	}
	s.set(4, 5, "")
	for _, second := range []float64{10, 15, 20, 29} { // the last is too late for the run
		s.frag(second, 0, 1, bySplash)
	}
	for i, damage := range []uint32{1, 1, 0, 1, 1, 1} {
		s.shoot(40+float64(i), mod.Railgun, damage)
	}
	s.at(60).Player(1)[msg.PlayerGround] = msg.NoSlot
	s.frag(60.25, 0, 1, byRocket) // too soon after the jump
	s.frag(61, 0, 1, byRocket)
	s.at(70).Player(1)[mod.PlayerRedFlag] = 1
	b := s.at(80).Player(1)
	b[mod.PlayerRedFlag], b[mod.PlayerCaptures] = 0, 1
	s.at(81)
	var got []string
	for _, h := range collect(t, s.Source()).Highlights {
		got = append(got, fmt.Sprintf("%s: %s, %d to %d", h.Name, h.Words, h.FromMS/1000, h.ToMS/1000))
	}
	equal(t, "highlights", got, []string{
		"A: 3 kills in 10 s, 6 to 22", "A: 3 rail hits in 2 s, 39 to 47", "A: a mid-air rocket on B, 57 to 63", "B: a capture of the red flag, 66 to 81",
	})
}

// FuzzGames plays any sequence of the changes and commands that games are found by.
func FuzzGames(f *testing.F) {
	servers := []string{`\gamename\baseq3\fraglimit\1`, `\gamename\baseoa\timelimit\1`, `\gamename\cpma`, `\gamename\osp\capturelimit\2`, `\gamename\other`}
	indexes := []int{5, 6, 7, 21, 22, 544, 545, 546, cpmaGame, cpmaScores, 873}
	values := []string{
		"", "-1", "1", "2", "-9999", "1500", "9000", `n\A\t\1`, `n\B\t\2`, `n\B\t\3`, `n\C\skill\1`, `n\A\l\1`,
		`tw\-1\cr\0`, `tw\0\ts\1200`, `tw\2000\ts\1900\sl\2`, `tw\0\te\500`, `sr\2\sb\-9999`, `sr\1\sb\1`,
	}
	commands := []string{"map_restart", `print "Timelimit hit."`, `cp "Overtime"`, "elimination 0 0 3000", "xscores 1 1 7 abaa 0 0 0 0", "mstats 1 0 9 4 abav 1 1"}
	for game := range uint8(len(servers)) {
		f.Add(game, game+1, game%2 == 0, `print "x"`, []byte("\x00\x01\x03\x01\x01\x02\x0b\x00\x0c\x01\x05\x00\x0e\x30\x05\x07\x0b\x01\x04\x02\x0d\x01\x0b\x06"))
	}
	f.Fuzz(func(t *testing.T, server, gameType uint8, oneView bool, command string, steps []byte) {
		s := newScript(fmt.Sprint(servers[int(server)%len(servers)], `\g_gametype\`, gameType%12), gameType%12 >= 3)
		if oneView {
			must(t, s.Header.Configstrings.Set(demo.ConfigSystemInfo, []byte(`\mvd_viewOf\0`)))
		}
		for i := 0; i+1 < min(len(steps), 200); i += 2 {
			frame, n := s.Frames[len(s.Frames)-1], int(steps[i+1])
			if steps[i] < 128 {
				frame = s.Step()
			}
			switch what := int(steps[i] % 16); what {
			default:
				demotest.Set(frame, indexes[what], values[n%len(values)])
			case 11:
				demotest.Send(frame, append(commands[:len(commands):len(commands)], command)[n%(len(commands)+1)], demo.Everyone)
			case 12:
				kill(frame, 100+i, uint32(n%4), uint32(n/4%4), uint32(n/16))
			case 13:
				frame.AddPlayer(n % 3)[msg.PlayerMoveType] = uint32(n / 3 % 6)
			case 14:
				frame.ServerTime += int32(n-32) * 100
			case 15:
				frame.RemovePlayer(n % 3)
				frame.Gap = &demo.Gap{}
			}
		}
		checkConsistent(t, s.Match)
	})
}

// checkConsistent holds all the ways of reading a match against each other.
func checkConsistent(t *testing.T, m *demotest.Match) {
	s := collect(t, m.Source())
	must(t, s.WriteText(io.Discard))
	for _, name := range stats.TableNames() {
		table(t, s, name)
	}
	o, err := stats.ReadOutcome(m.Source())
	must(t, err)
	equal(t, "the outcome", []any{o.Ended, len(o.Players), strings.HasSuffix(s.Result(), o.Words)}, []any{s.Ended, len(s.Players), true})
	if g := stats.LastFinished(s.Games); g != nil {
		for _, row := range g.Players {
			p := s.Players[slices.Max(row.Stays)]
			equal(t, "a player's result", []any{p.Team, p.Score}, []any{row.Team, *cmp.Or(row.Score, &p.Score)})
		}
	}
	end := int64(0)
	for i, g := range s.Games {
		if g.Number != i+1 || g.StartMS < end || g.EndMS < g.StartMS {
			t.Fatalf("game %d is %+v, and the one before ends at %d", i+1, g, end)
		}
		end = g.EndMS
		part, err := stats.CollectRange(m.Source(), stats.Range{Game: g.Number})
		if must(t, err); len(part.Games) != 1 || part.Games[0].Describe() != g.Describe() {
			t.Fatalf("alone, game %d of %q is %q", g.Number, outcomes(s), outcomes(part))
		}
	}
}
