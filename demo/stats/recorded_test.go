package stats_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
)

// outcomes puts each game in words, with its players' scores if it has no teams.
func outcomes(s *stats.Stats) (games []string) {
	for _, g := range s.Games {
		words := g.Describe()
		for _, p := range g.Players {
			if len(g.Teams) == 0 && p.Score != nil {
				words += fmt.Sprintf(", %s %d", p.Name, *p.Score)
			}
		}
		games = append(games, words)
	}
	return games
}

// rowOf returns the one row of a game that has a name.
func rowOf(t *testing.T, g stats.Game, name string) stats.GamePlayer {
	t.Helper()
	rows := slices.DeleteFunc(slices.Clone(g.Players), func(p stats.GamePlayer) bool { return p.Name != name })
	if len(rows) != 1 {
		t.Fatalf("%d rows for %s", len(rows), name)
	}
	return rows[0]
}

func countOf[T any](list []T, fits func(T) bool) int {
	return len(list) - len(slices.DeleteFunc(slices.Clone(list), fits))
}

// recordedGames has the right values of testdata/games/README.md.
var recordedGames = map[string]func(*testing.T, *stats.Stats){
	"rematch": func(t *testing.T, s *stats.Stats) {
		equal(t, "games", outcomes(s), []string{"0:00 to 0:11: red 2, blue 0: red wins", "0:15 to 0:34: red 5, blue 2: red wins"})
		equal(t, "result", s.Teams, []stats.Team{{Team: "red", Score: 5}, {Team: "blue", Score: 2}})
	},
	"restart-after-the-end": func(t *testing.T, s *stats.Stats) {
		equal(t, "games and result", []any{len(s.Games), s.Ended, s.Result()}, []any{1, true, "red 1, blue 6: blue wins"})
	},
	"duel-queue": func(t *testing.T, s *stats.Stats) {
		equal(t, "games", outcomes(s), []string{"0:00 to 1:13, 1 overtime: Sarge wins, Sarge 3, Grism 2", "1:37 to 2:37: Major wins, Sarge 0, Major 1"})
		equal(t, "winner", s.Winner, &stats.Winner{Player: 2, Name: "Major"})
	},
	"warm-up": func(t *testing.T, s *stats.Stats) {
		equal(t, "games", outcomes(s), []string{"0:49 to 4:49: red 18, blue 27: blue wins"})
		equal(t, "kills in the game and in all", []int{countOf(s.Kills, func(k stats.Kill) bool { return k.Game == 1 }), len(s.Kills)}, []int{54, 65})
		merman, joe := rowOf(t, s.Games[0], "Merman"), rowOf(t, s.Games[0], "JoeCool")
		equal(t, "Merman", []int{merman.Kills, merman.Deaths}, []int{10, 12})
		if len(joe.Drops) != 1 || joe.Drops[0].EndMS-joe.Drops[0].StartMS != 54*50 || joe.Left {
			t.Errorf("slot 5 is absent from 54 frames, and has the row %+v", joe)
		}
	},
	"slot-changes-in-gap": func(t *testing.T, s *stats.Stats) {
		sarge, penguin := rowOf(t, s.Games[0], "Sarge"), rowOf(t, s.Games[0], "Penguin")
		equal(t, "Sarge", []any{sarge.Slot, sarge.Team, sarge.Left}, []any{0, "red", true})
		equal(t, "Penguin", []any{penguin.Slot, penguin.Team, penguin.Kills, penguin.TeamKills}, []any{0, "blue", 1, 0})
		equal(t, "stays in the slot", countOf(s.Players, func(p stats.Player) bool { return p.Slot == 0 }), 2)
	},
	"flag-lost-at-once": func(t *testing.T, s *stats.Stats) {
		equal(t, "takes and pickups", []int{countOf(s.Flags, func(f stats.Flag) bool { return f.Event == "taken" }), len(s.Pickups)}, []int{5, 115})
		var atOnce []string
		for _, f := range s.Flags {
			if f.ElapsedMS == 158_250 {
				atOnce = append(atOnce, s.Players[f.Player].Name+" "+f.Event)
			}
		}
		equal(t, "at 2:38", atOnce, []string{"Grism taken", "Grism dropped"})
	},
	"baseq3a": func(t *testing.T, s *stats.Stats) {
		equal(t, "start", []any{len(s.Games), s.Games[0].StartMS, s.RestartsMS}, []any{1, int64(25_050), []int64{25_050}})
		// Two players have this name, and only the number after the text tells them apart.
		equal(t, "first line", []any{s.Chat[0].Text, s.Players[s.Chat[0].Player].Slot}, []any{"What the... how cheap!", 4})
		equal(t, "hits for more than a life", countOf(s.Hits, func(h stats.Hit) bool { return h.Damage > 400 }), 0)
	},
	"reconnect": func(t *testing.T, s *stats.Stats) {
		a, c := rowOf(t, s.Games[0], "A"), rowOf(t, s.Games[0], "C")
		equal(t, "A", []any{a.Team, a.Kills, a.Drops, a.Left}, []any{"red", 5, []stats.Period{{StartMS: 15_000, EndMS: 18_000}}, false})
		equal(t, "C", []any{c.Team, c.Kills, c.Left, s.Players[c.Stays[0]].Team}, []any{"red", 4, true, "red"})
		equal(t, "damage that its states do not show", []any{a.DamageGiven, a.Weapons[0].Shots}, []any{(*int)(nil), (*int)(nil)})
	},
	"osp-name": func(t *testing.T, s *stats.Stats) {
		equal(t, "games", outcomes(s), []string{"0:00 to 0:03: [TAG]one wins, [TAG]one 1, two 0"})
	},
}

func TestRecordedGamesEqualTheGamesLog(t *testing.T) {
	for name, check := range recordedGames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := testbed.Game(t, name)
			s := collect(t, demotest.Open(t, file))
			check(t, s)
			results, err := stats.Results(public.Source(demotest.Open(t, file)))
			must(t, err)
			equal(t, "results alone, from the public copy", []any{results.Games, results.Players, results.Kills}, []any{s.Games, s.Players, []stats.Kill{}})
		})
		t.Run("whole "+name, func(t *testing.T) {
			t.Parallel()
			file, err := os.ReadFile(testbed.Shared(t, "games/"+name+".mvd"))
			must(t, err)
			check(t, collect(t, demotest.Open(t, file)))
		})
	}
}

// OpenArena's scoreboard has each player's accuracy in whole percent. With -v, this prints the figure that docs/performance.md gives.
func TestDerivedAccuracyComesCloseToTheScoreboards(t *testing.T) {
	t.Parallel()
	var off []float64
	for _, name := range []string{"rematch", "restart-after-the-end", "duel-queue", "warm-up"} {
		file := testbed.Game(t, name)
		src := demotest.Open(t, file)
		m, games := mod.Of(src.Header().Configstrings), collect(t, demotest.Open(t, file)).Games
		must(t, demo.Each(src, func(f *demo.Frame) error {
			for _, c := range f.Commands {
				if board, ok := m.ParseScoreboard(c.Text); ok && len(games) > 0 && f.Elapsed.Milliseconds() >= games[0].EndMS {
					off, games = append(off, pointsOff(&games[0], board)...), games[1:]
				}
			}
			return nil
		}))
	}
	mean := 0.0
	for _, points := range off {
		mean += points / float64(len(off))
	}
	if t.Logf("%d players: %.1f points off on average, and %.0f at most", len(off), mean, slices.Max(off)); len(off) < 10 || mean > 2 {
		t.Errorf("the differences are %v", off)
	}
}

// pointsOff compares the accuracy of each player whose whole game was recorded.
func pointsOff(g *stats.Game, board mod.Scoreboard) (off []float64) {
	for _, p := range g.Players {
		line := slices.IndexFunc(board.Lines, func(l mod.ScoreLine) bool { return l.Slot == p.Slot })
		if shots, hits, _ := p.Accuracy(); shots > 0 && line >= 0 && len(p.Drops) == 0 && g.StartClockMS < 2000 {
			off = append(off, math.Abs(float64(100*hits/shots-board.Lines[line].Accuracy)))
		}
	}
	return off
}

// checkTrackingFromAnyFrame begins a tracker at every frame, and holds it against one that has seen all before.
func checkTrackingFromAnyFrame(t *testing.T, src demo.Source) {
	t.Helper()
	all, wrong := stats.NewTracker(src.Header().Configstrings), 0
	table := src.Header().Configstrings.Clone()
	must(t, demo.Each(src, func(f *demo.Frame) error {
		want := all.Add(f)
		if f.Number%5 == 0 || len(f.Configstrings) > 0 {
			got := stats.NewTracker(table).Add(f)
			if got.Phase != want.Phase || !got.ClockUnsure && got.Clock != want.Clock {
				if wrong++; wrong <= 3 {
					t.Errorf("at %v: got %+v, want %+v", f.Elapsed, got, want)
				}
			}
		}
		return table.Apply(f.Configstrings)
	}))
}

func TestATrackerCanBeginAtAnyFrame(t *testing.T) {
	for _, name := range []string{"rematch", "restart-after-the-end", "duel-queue", "baseq3a"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkTrackingFromAnyFrame(t, demotest.Open(t, testbed.Game(t, name)))
		})
	}
}

func TestARangeKeepsTheGamesNumbers(t *testing.T) {
	t.Parallel()
	file := testbed.Game(t, "duel-queue")
	whole := collect(t, demotest.Open(t, file))
	part := func(r stats.Range) *stats.Stats {
		t.Helper()
		s, err := stats.CollectRange(demotest.Open(t, file), r)
		must(t, err)
		return s
	}
	for i, g := range whole.Games {
		s := part(stats.Range{Game: g.Number})
		equal(t, "one game", outcomes(s), outcomes(whole)[i:i+1])
		equal(t, "its kills", len(s.Kills), countOf(whole.Kills, func(k stats.Kill) bool { return k.Game == g.Number }))
	}
	late := part(stats.Range{From: 80 * time.Second})
	equal(t, "after the first game", []any{len(late.Games), late.Games[0].Number, late.Result()}, []any{1, 2, "Major wins"})
	g := part(stats.Range{Game: 2, From: 10 * time.Second, To: 20 * time.Second}).Games[0]
	equal(t, "on the clock", []any{g.StartMS, g.EndClockMS, g.Ended}, []any{whole.Games[1].Elapsed(10 * time.Second).Milliseconds(), int64(20_000), false})

	for r, want := range map[stats.Range]string{{Game: 3}: "has 2 games", {From: time.Hour}: "no frame", {Game: 1, From: time.Hour}: "no frame"} {
		if _, err := stats.CollectRange(demotest.Open(t, file), r); !errors.Is(err, stats.ErrRange) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", r, err, want)
		}
	}
	// Here the play before the first restart has the number 1 until it turns out to be a warm-up.
	file = testbed.Game(t, "warm-up")
	equal(t, "after a warm-up", len(part(stats.Range{Game: 1}).Kills), 54)
}

func BenchmarkRead(b *testing.B) {
	file := demotest.Capture(b, "long-tdm-4v4.mvd")
	frames := 0
	must(b, demo.Each(demotest.Open(b, file), func(*demo.Frame) error { frames++; return nil }))
	for name, read := range map[string]func(demo.Source) error{
		"frames":  func(src demo.Source) error { return demo.Each(src, func(*demo.Frame) error { return nil }) },
		"outcome": func(src demo.Source) error { _, err := stats.ReadOutcome(src); return err },
		"results": func(src demo.Source) error { _, err := stats.Results(src); return err },
		"all":     func(src demo.Source) error { _, err := stats.Collect(src); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, read(demotest.Open(b, file)))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*frames), "µs/frame")
		})
	}
}
