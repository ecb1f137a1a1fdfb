package stats_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/msg"
)

var must = demotest.Must

func collect(t *testing.T, src demo.Source) *stats.Stats {
	t.Helper()
	s, err := stats.Collect(src)
	must(t, err)
	return s
}

func capture(t *testing.T, name string) *stats.Stats {
	t.Helper()
	return collect(t, demotest.Open(t, demotest.Capture(t, name)))
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func inGame(number int, clockMS int64) stats.GameTime {
	return stats.GameTime{Game: number, ClockMS: &clockMS}
}

func TestKillsEqualTheGamesLog(t *testing.T) {
	for _, name := range []string{"duel", "ctf-6v6", "restarts", "long-duel", "long-tdm-4v4", "long-ctf-6v6"} {
		t.Run(name, func(t *testing.T) {
			s := capture(t, name+".mvd")
			got, tallied, deaths := "attacker\tvictim\tmeans_of_death\n", 0, 0
			for _, k := range s.Kills {
				got += fmt.Sprintf("%d\t%d\t%d\n", k.Attacker, k.Victim, k.MeansOfDeath)
			}
			for _, c := range s.Matrix {
				tallied += c.Kills
			}
			for _, p := range s.Players {
				deaths += p.Deaths
			}
			equal(t, "kills", got, string(demotest.Capture(t, name+".kills.tsv")))
			equal(t, "tallies and deaths", []int{tallied, deaths}, []int{len(s.Kills), len(s.Kills)})
			equal(t, "from raw frames", capture(t, name+".q3raw.zst"), s)
		})
	}
}

func TestFlagEventsEqualTheGamesAnnouncements(t *testing.T) {
	for _, name := range []string{"ctf-6v6", "long-ctf-6v6"} {
		t.Run(name, func(t *testing.T) { checkFlagEvents(t, demotest.Capture(t, name+".mvd")) })
	}
}

func checkFlagEvents(t *testing.T, file []byte) {
	var want, got []string
	must(t, demo.Each(demotest.Open(t, file), func(f *demo.Frame) error {
		for _, c := range f.Commands {
			if line := string(c.Text); strings.HasSuffix(line, " flag!\n\"") {
				want = append(want, line)
			}
		}
		return nil
	}))
	s := collect(t, demotest.Open(t, file))
	for _, f := range s.Flags {
		if verb := strings.Replace(f.Event, "taken", "got", 1); verb != "dropped" {
			got = append(got, fmt.Sprintf("print \"%s^7 %s the %s flag!\n\"", s.Players[f.Player].Name, verb, strings.ToUpper(f.Flag)))
		}
	}
	equal(t, "events", got, want)
	equal(t, "teams", s.Teams, []stats.Team{{Team: "red", Score: 1}, {Team: "blue", Score: 1}})
	equal(t, "winner", s.Winner, &stats.Winner{Draw: true, Player: stats.Nobody})
}

// In a duel nothing but a pickup makes a map's own item vanish.
func TestPickupsEqualTheItemsThatVanish(t *testing.T) {
	for _, name := range []string{"duel", "long-duel"} {
		t.Run(name, func(t *testing.T) { checkPickups(t, demotest.Capture(t, name+".mvd")) })
	}
}

func checkPickups(t *testing.T, file []byte) {
	var prev demo.Frame
	vanished := 0
	must(t, demo.Each(demotest.Open(t, file), func(f *demo.Frame) error {
		for slot, e := range prev.Entities() {
			if e.State[msg.EntityType] == 2 && f.Entity(slot) == nil && e.State[msg.EntityModel2] == 0 {
				vanished++
			}
		}
		prev.CopyFrom(f)
		return nil
	}))
	// Dropped weapons are picked up too, or time out: one a kill at most.
	s := collect(t, demotest.Open(t, file))
	if n := len(s.Pickups); vanished == 0 || n < vanished || n > vanished+len(s.Kills) {
		t.Errorf("%d pickups, and %d items vanished", n, vanished)
	}
}

func TestPickupsFromEachKindOfEvent(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	demotest.Join(f, 0, "A", "")
	for slot, item := range map[int]uint32{70: 1, 71: 1, 72: 28} {
		f.AddEntity(slot).State = msg.Entity{msg.EntityType: 2, msg.EntityModel: item}
	}
	f.Entity(72).State.SetVector(msg.EntityPosBase, [3]float32{900, 0, 0})
	p := m.Step().Player(0)
	p[msg.PlayerEventSequence], p[msg.PlayerEvents], p[msg.PlayerEventParms] = 1, 19, 14
	f = m.Steps(2) // two shards in one frame leave one event, and a far item times out
	f.Player(0)[msg.PlayerExternalEvent], f.Player(0)[msg.PlayerExternalEventParm] = 19|256, 1
	for slot := 70; slot <= 72; slot++ {
		f.RemoveEntity(slot)
	}
	m.Step()
	var items []string
	for _, p := range collect(t, m.Source()).Pickups {
		items = append(items, p.Item)
	}
	equal(t, "items", items, []string{"weapon_railgun", "item_armor_shard", "item_armor_shard"})
}

func kill(f *demo.Frame, slot int, attacker, victim, means uint32) {
	e := f.AddEntity(slot)
	e.State = msg.Entity{msg.EntityType: 73 | 256, msg.EntityOther2: attacker, msg.EntityOther: victim, msg.EntityEventParm: means}
	e.State.SetVector(msg.EntityPosBase, [3]float32{10.6, -20, 30})
}

func TestPlayersOverTime(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	demotest.Set(f, 0, `\gamename\baseq3\g_gametype\3`)
	demotest.Join(f, 0, "^1A", `\t\1`)
	demotest.Join(f, 1, "B", `\t\2`)
	kill(f, 100, 1, 0, 10) // from before the recording
	kill(m.Steps(20), 101, 0, 1, 7)
	demotest.Leave(m.Steps(20), 1)
	demotest.Join(m.Steps(20), 1, "C", `\t\2`)
	f = m.Steps(20)
	demotest.Set(f, 544, `n\^1Renamed\t\2`)
	kill(f, 102, 0, 1, 23)
	kill(f, 103, msg.WorldSlot, 0, 16)
	demotest.Set(f, demo.ConfigBlueScore, "4")

	s := collect(t, m.Source())
	equal(t, "players", s.Players, []stats.Player{
		{Name: "Renamed", ColoredName: "^1Renamed", Team: "blue", LeftMS: 4000, Kills: 1, TeamKills: 1, Deaths: 1, Suicides: 1,
			History: []stats.Change{{Name: "A", Team: "red"}, {ElapsedMS: 4000, Name: "Renamed", Team: "blue"}}},
		{Slot: 1, Name: "B", ColoredName: "B", Team: "blue", LeftMS: 2000, Deaths: 1, History: []stats.Change{{Name: "B", Team: "blue"}}},
		{Slot: 1, Name: "C", ColoredName: "C", Team: "blue", JoinedMS: 3000, LeftMS: 4000, Deaths: 1,
			History: []stats.Change{{ElapsedMS: 3000, Name: "C", Team: "blue"}}},
	})
	equal(t, "kill", s.Kills[1], stats.Kill{
		Victim: 1, MeansOfDeath: 23, ElapsedMS: 4000, VictimPlayer: 2, Weapon: "grappling hook",
		Position: stats.Position{11, -20, 30}, AttackerPosition: &stats.Position{}, GameTime: inGame(1, 5000),
	})
	equal(t, "winner", s.Winner, &stats.Winner{Team: "blue", Player: stats.Nobody})
	equal(t, "scores", s.Scores, []stats.Score{{ElapsedMS: 4000, Player: stats.Nobody, Team: "blue", Score: 4, GameTime: inGame(1, 5000)}})
	equal(t, "matrix", table(t, s, "matrix"), [][]string{{"attacker", "Renamed", "B", "C"}, {"<world>", "1", "0", "0"}, {"Renamed", "0", "1", "1"}})

	clip, err := demo.Clip(m.Source(), 2500*time.Millisecond, 0)
	must(t, err)
	if s = collect(t, clip); len(s.Kills) != 2 || s.Kills[0].ElapsedMS != 4000 || s.Players[1].JoinedMS != 3000 || s.Players[0].History[0].ElapsedMS != 2500 {
		t.Errorf("a clip: %+v", s)
	}
}

func TestWinnerIsDecidedAtTheIntermission(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	for slot, name := range []string{"Quits early", "Wins", "Loses", "Watches"} {
		demotest.Join(f, slot, name, "")
		f.Player(slot)[msg.PlayerPersistant] = uint32(9 - slot)
	}
	*f.Player(3) = *f.Player(0)
	f.Player(3)[msg.PlayerMoveFlags] = 4096 // following
	demotest.Leave(m.Step(), 0)
	f = m.Step()
	demotest.Set(f, demo.ConfigPlayers+3, `n\Watches\t\3`)
	f.Player(3)[msg.PlayerMoveFlags] = 0 // and the copy stays
	demotest.Set(m.Step(), demo.ConfigIntermission, "1")
	demotest.Leave(m.Step(), 1)
	m.Step()
	s := collect(t, m.Source())
	equal(t, "winner", s.Winner, &stats.Winner{Player: 1, Name: "Wins"})
	equal(t, "a follower's score", s.Players[3].Score, 0)
	equal(t, "changes of score", len(s.Scores), 3)
}

func TestTheIntermissionDropsNoFlag(t *testing.T) {
	const redFlag, intermission = msg.PlayerPowerups + 7, 5
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 0, "A", "")
	m.Step().Player(0)[redFlag] = 1
	p := m.Step().Player(0)
	p[redFlag], p[msg.PlayerMoveType] = 0, intermission
	equal(t, "events", collect(t, m.Source()).Flags, []stats.Flag{{ElapsedMS: 50, Flag: "red", Event: "taken", GameTime: inGame(1, 1050)}})
}

func TestTeamArenaIsKnownByItsFolder(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Set(m.Step(), demo.ConfigServerInfo, `\gamename\baseq3`)
	demotest.Set(m.Step(), demo.ConfigSystemInfo, `\fs_game\missionpack`)
	kill(m.Step(), 100, 0, 1, 23)
	equal(t, "weapon", collect(t, m.Source()).Kills[0].Weapon, "nailgun")
}

func TestAnUnfinishedGameIsNoDraw(t *testing.T) {
	m := demotest.NewMatch()
	demotest.Set(m.Step(), demo.ConfigServerInfo, `\gamename\baseq3\g_gametype\3`)
	for _, want := range []string{"0: level at the end", "0: a draw"} {
		var out strings.Builder
		if must(t, collect(t, m.Source()).WriteText(&out)); !strings.Contains(out.String(), want) {
			t.Errorf("want %q:\n%s", want, &out)
		}
		demotest.Set(m.Step(), demo.ConfigIntermission, "1")
	}
}

func TestChatCopiesAreMerged(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	demotest.Join(f, 4, "^1A", "")
	demotest.Send(f, "chat \"^1A^7\x19: ^2gg; \xe4\"", 0, 1, 4, 0, 1, 4)
	demotest.Send(f, "tchat \"\x19(^1A^7\x19) (Quad)\x19: ^5here", 4)
	demotest.Send(f, "chat \"\x19[Gone^7\x19]\x19: ^6psst\"", 1)
	demotest.Send(f, `chat "console: hi"`, demo.Everyone)
	demotest.Send(f, `chat "^6console: you"`, 1)
	at := inGame(1, 1000)
	twice := stats.Chat{Kind: "public", Name: "A", Text: "gg; ä", To: []int{0, 1, 4}, GameTime: at}
	equal(t, "chat", collect(t, m.Source()).Chat, []stats.Chat{
		twice, twice,
		{Kind: "team", Name: "A", Text: "here", To: []int{4}, GameTime: at},
		{Kind: "tell", Player: stats.Nobody, Name: "Gone", Text: "psst", To: []int{1}, GameTime: at},
		{Kind: "server", Player: stats.Nobody, Text: "console: hi", To: []int{255}, GameTime: at},
		{Kind: "private", Player: stats.Nobody, Text: "console: you", To: []int{1}, GameTime: at},
	})
}

func table(t *testing.T, s *stats.Stats, name string) [][]string {
	t.Helper()
	var out strings.Builder
	part, _ := s.Table(name)
	must(t, part.WriteCSV(&out))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	must(t, err)
	return rows
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=SUM(1+1)": "'=SUM(1+1)", "^1+1": "'+1", " @x": "' @x", "-1": "'-1", "a;=1": "a;'=1", "\t=1": `\t=1`, `a,"b`: `a,"b`,
	} {
		m := demotest.NewMatch()
		demotest.Join(m.Step(), 0, name, "")
		f := m.Step()
		f.Player(0)[msg.PlayerPersistant] = 0xFFFF
		kill(f, 100, 0, 0, 20)
		s := collect(t, m.Source())
		equal(t, "name and score", table(t, s, "players")[1][1:5], []string{want, "free", "false", "-1"})
		equal(t, "title", table(t, s, "matrix")[0][1], want)
		equal(t, "name in a game", table(t, s, "results")[1][2], want)
	}
}

func TestUnknownModSaysWhatIsLeftOut(t *testing.T) {
	m := demotest.NewMatch()
	must(t, m.Header.Configstrings.Set(0, []byte(`\gamename\other`)))
	demotest.Join(m.Step(), 0, "A", "")
	f := m.Step()
	f.Player(0)[msg.PlayerPersistant] = 5
	kill(f, 100, 0, 0, 20)
	s := collect(t, m.Source())
	var out strings.Builder
	must(t, s.WriteText(&out))
	if len(s.Kills) > 0 || s.Players[0].Score != 5 || !strings.Contains(out.String(), "unknown: teams, winner, kills") || slices.Contains(table(t, s, "players")[0], "kills") {
		t.Errorf("%+v\n%s", s, &out)
	}
}

func TestAnyFramesGiveValidOutput(t *testing.T) {
	demotest.Seeded(t, 10, func(t *testing.T, r *rand.Rand) {
		m := demotest.Random(r, 300)
		for i, f := range m.Frames {
			kill(f, 300+i%2, r.Uint32N(70), r.Uint32N(70), r.Uint32())
			f.RemoveEntity(301 - i%2)
		}
		s := collect(t, m.Source())
		_, err := json.Marshal(s)
		must(t, err)
		must(t, s.WriteText(io.Discard))
		for _, name := range stats.TableNames() {
			table(t, s, name)
		}
	})
}

func Example() {
	table := new(demo.Configstrings)
	_ = table.Set(demo.ConfigServerInfo, []byte(`\gamename\baseq3`))
	_ = table.Set(demo.ConfigPlayers, []byte(`n\^1Sarge`))
	c := stats.NewCollector(demo.Header{Configstrings: table})

	var f demo.Frame
	c.Add(&f)
	f.AddEntity(64).State = msg.Entity{msg.EntityType: 73, msg.EntityOther2: msg.WorldSlot, msg.EntityEventParm: 16}
	c.Add(&f)

	s := c.Stats()
	fmt.Println(s.Players[s.Kills[0].VictimPlayer].Name, "died of", s.Kills[0].Weapon)
	// Output: Sarge died of lava
}
