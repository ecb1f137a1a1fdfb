package stats_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
)

// These tests read other people's demos in ../shared/demos. Beside them, expected.json has what UberDemoTools reads.

type reference struct {
	Obituaries, PublicChat, TeamChat int
	Games                            []struct {
		MapInFile, PlayedMS, Overtimes, TimeOuts int
		Forfeited                                bool
		FirstAndSecond                           [2]int
		Players                                  []map[string]any
	}
}

// corrections has the right value wherever the reference is wrong. A nil says that it is not known.
var corrections = map[string]map[string]any{
	// The reference stops before the last capture is counted. The mod prints "BLUE wins 15 to 13", and its last scoreboard has 18 for the capturer.
	"cpma-rounds.dm_68": {"1 firstAndSecond": [2]int{15, 13}, "1 slot 6 score": 18},
	"cpma-two-maps.dm_68": {
		// Its players' figures are from a report at half time, when the score was 4:1, although it gives the result as 15:0.
		// These are from the winner's report after the game, and from the obituaries.
		"1 slot 1 score": 15, "1 slot 1 kills": 15, "1 slot 1 damageGiven": 2851, "1 slot 1 damageReceived": 1157,
		"1 slot 1 lightningGunShots": 310, "1 slot 1 lightningGunHits": 112,
		"1 slot 2 score": 0, "1 slot 2 deaths": 15, "1 slot 2 suicides": 1, "1 slot 2 damageGiven": 1157, "1 slot 2 damageReceived": 2851,
		"1 slot 2 railgunShots": nil, "1 slot 2 railgunHits": nil, "1 slot 2 lightningGunShots": nil, "1 slot 2 lightningGunHits": nil,
		// The mark of a forfeit came in the warm-up. The game ends with "Timelimit hit".
		"2 forfeited": false,
		// The mod counts a telefrag in the score, and apart from the kills. 17 kills less 2 suicides give its score of 15.
		"2 slot 2 kills": 17, "2 slot 1 deaths": 17,
	},
	"osp-tdm-4v4.dm_67": {
		// The mod prints "The RED team has called time-out!" at 2:29, and moves the game's start by the 55 s that it lasts.
		"1 timeOuts": 1,
		// The reference takes the word of statsinfo that holds the team. The mod's printed table and the obituaries have 3.
		"1 slot 11 suicides": 3,
	},
}

// unseenGames lists the games that the reference misses, by their place among all of a file's.
// Each has a countdown of its own and a result, and TestGamesThatTheReferenceMisses has those.
var unseenGames = map[string]int{"baseq3-two-games.dm_68": 0, "cpma-two-maps.dm_68": 1}

func references(t *testing.T) (all map[string]reference) {
	data, err := os.ReadFile(testbed.Shared(t, "demos/expected.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &all))
	return all
}

// mapsOf returns a way to open each map of a client's demo.
func mapsOf(t *testing.T, name string) (open []func() demo.Source) {
	parts, err := demo.Split(demotest.At(demotest.HumanDemo(t, name)))
	must(t, err)
	for _, part := range parts {
		open = append(open, func() demo.Source {
			src, err := demo.NewSource(part, part.Size())
			must(t, err)
			return src
		})
	}
	return open
}

// figuresOf returns a row under the reference's keys. That counts only deaths by an opponent.
func figuresOf(s *stats.Stats, g *stats.Game, p stats.GamePlayer) map[string]any {
	byOpponents := countOf(s.Kills, func(k stats.Kill) bool {
		other := slices.IndexFunc(g.Players, func(q stats.GamePlayer) bool { return q.Slot == k.Attacker })
		return k.Game == g.Number && k.Victim == p.Slot && k.Attacker != p.Slot && other >= 0 && (p.Team == "free" || g.Players[other].Team != p.Team)
	})
	figures := map[string]any{"slot": p.Slot, "team": p.Team, "kills": p.Kills, "deaths": byOpponents, "suicides": p.Suicides}
	for key, value := range map[string]*int{"score": p.Score, "damageGiven": p.DamageGiven, "damageReceived": p.DamageTaken} {
		if value != nil {
			figures[key] = *value
		}
	}
	for weapon, key := range map[string]string{"railgun": "railgun", "lightning gun": "lightningGun"} {
		if p.AccuracySource == stats.Reported {
			figures[key+"Shots"], figures[key+"Hits"] = 0, 0
			if i := slices.IndexFunc(p.Weapons, func(w stats.WeaponUse) bool { return w.Weapon == weapon }); i >= 0 {
				figures[key+"Shots"], figures[key+"Hits"] = *p.Weapons[i].Shots, *p.Weapons[i].Hits
			}
		}
	}
	return figures
}

func firstAndSecond(g *stats.Game) [2]int {
	var scores []int
	for _, team := range g.Teams {
		scores = append(scores, team.Score)
	}
	for _, p := range g.Players {
		if len(g.Teams) == 0 {
			scores = append(scores, *p.Score)
		}
	}
	return [2]int{slices.Max(scores), slices.Min(scores)}
}

func TestClientsDemosEqualTheReference(t *testing.T) {
	for name, want := range references(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			type found struct {
				*stats.Stats
				game *stats.Game
			}
			var games []found
			var counts [3]int
			for _, open := range mapsOf(t, name) {
				s := collect(t, open())
				counts[0] += len(s.Kills)
				counts[1] += countOf(s.Chat, func(c stats.Chat) bool { return c.Kind != "team" })
				counts[2] += countOf(s.Chat, func(c stats.Chat) bool { return c.Kind == "team" })
				for i := range s.Games {
					games = append(games, found{s, &s.Games[i]})
				}
			}
			equal(t, "kills, public chat and team chat", counts, [3]int{want.Obituaries, want.PublicChat, want.TeamChat})
			if unseen, ok := unseenGames[name]; ok {
				games = slices.Delete(games, unseen, unseen+1)
			}
			if len(games) != len(want.Games) {
				t.Fatalf("%d games, want %d", len(games), len(want.Games))
			}
			for i, w := range want.Games {
				check := func(key string, got, want any) {
					t.Helper()
					key = fmt.Sprint(i+1, " ", key)
					if right, ok := corrections[name][key]; ok {
						want = right
					}
					equal(t, key, fmt.Sprint(got), fmt.Sprint(want))
				}
				g := games[i].game
				check("ended and overtimes", []any{g.Ended, g.Overtimes}, []any{true, w.Overtimes})
				check("timeOuts", len(g.TimeOuts), w.TimeOuts)
				check("forfeited", g.Forfeited, w.Forfeited)
				check("firstAndSecond", firstAndSecond(g), w.FirstAndSecond)
				check("played within 0.2 s", math.Abs(float64(g.EndClockMS)-float64(w.PlayedMS)) <= 200, true)
				check("players", len(g.Players), len(w.Players))
				for _, player := range w.Players {
					row := slices.IndexFunc(g.Players, func(p stats.GamePlayer) bool { return float64(p.Slot) == player["slot"] })
					got := figuresOf(games[i].Stats, g, g.Players[row])
					for _, key := range slices.Sorted(maps.Keys(player)) {
						check(fmt.Sprint("slot ", player["slot"], " ", key), got[key], player[key])
					}
				}
			}
		})
	}
}

func TestGamesThatTheReferenceMisses(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]any{"baseq3-two-games.dm_68": {[2]int{2, 0}, false}, "cpma-two-maps.dm_68": {[2]int{16, -2}, true}} {
		g := collect(t, mapsOf(t, name)[0]()).Games[unseenGames[name]]
		equal(t, name, []any{firstAndSecond(&g), g.Forfeited}, want)
	}
}

// Debian's OpenArena comes with this demo, so it needs no ../shared.
func TestOpenArenasOwnDemo(t *testing.T) {
	t.Parallel()
	equal(t, "kills", len(collect(t, demotest.Open(t, testbed.OpenArenaDemo(t))).Kills), 77)
}

func TestThePublicCopyOfAClientsDemoHasItsResults(t *testing.T) {
	for _, name := range []string{"cpma-2v2.dm_68", "cpma-forfeit.dm_68", "cpma-rounds.dm_68", "cpma-overtime.dm_68", "osp-tdm-4v4.dm_67"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			open := mapsOf(t, name)[0]
			whole, shared := collect(t, open()), collect(t, public.Source(open()))
			equal(t, "games", shared.Games, whole.Games)
			// Of CPMA's chat nothing stays, since the demo does not show who else got a line.
			equal(t, "lines", len(shared.Chat), countOf(whole.Chat, func(c stats.Chat) bool { return c.Kind == "public" && whole.Mod == "osp" }))
		})
	}
}

func TestATrackerCanBeginAnywhereInAClientsDemo(t *testing.T) {
	for _, name := range []string{"cpma-2v2.dm_68", "cpma-forfeit.dm_68", "cpma-rounds.dm_68", "cpma-overtime.dm_68", "osp-tdm-4v4.dm_67", "baseq3-two-games.dm_68"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkTrackingFromAnyFrame(t, mapsOf(t, name)[0]())
		})
	}
}

// unreported is a source without the mod's reports.
type unreported struct {
	demo.Source
	reader mod.ReportReader
}

func (u *unreported) Next(f *demo.Frame) error {
	err := u.Source.Next(f)
	m := mod.Of(u.Header().Configstrings)
	f.Commands = slices.DeleteFunc(f.Commands, func(c demo.Command) bool {
		return len(u.reader.Read(m, f, c)) > 0 || bytes.Contains(c.Text, []byte("Kll"))
	})
	return err
}

// With -v, this prints the figures that docs/performance.md gives.
func TestDerivedFiguresComeCloseToTheMods(t *testing.T) {
	t.Parallel()
	type tally struct{ reported, off float64 }
	tallies, games := map[string]tally{}, 0
	add := func(what string, reported, derived *int) {
		tallies[what] = tally{tallies[what].reported + float64(*reported), tallies[what].off + math.Abs(float64(*derived-*reported))}
	}
	for name := range references(t) {
		for _, open := range mapsOf(t, name) {
			reported, derived := collect(t, open()), collect(t, &unreported{Source: open()})
			for i, g := range reported.Games {
				for j, want := range g.Players {
					got := derived.Games[i].Players[j]
					if want.AccuracySource != stats.Reported || got.AccuracySource != stats.Derived {
						continue
					}
					games++
					add("damage given", want.DamageGiven, got.DamageGiven)
					add("damage taken", want.DamageTaken, got.DamageTaken)
					for _, w := range want.Weapons {
						// The mods count a shotgun's pellets, and no shot for a gauntlet.
						if w.Weapon != "shotgun" && w.Weapon != "gauntlet" {
							own := got.Weapons[slices.IndexFunc(got.Weapons, func(u stats.WeaponUse) bool { return u.Weapon == w.Weapon })]
							add("shots", w.Shots, own.Shots)
							add("hits", w.Hits, own.Hits)
						}
					}
				}
			}
		}
	}
	for what, limit := range map[string]float64{"shots": 0.002, "hits": 0.005, "damage taken": 0.02, "damage given": 0.04} {
		share := tallies[what].off / tallies[what].reported
		if t.Logf("%s: %.0f off of %.0f in %d games, or %.2f%%", what, tallies[what].off, tallies[what].reported, games, 100*share); !(share <= limit) {
			t.Errorf("%s are more than %.1f%% off", what, 100*limit)
		}
	}
}
