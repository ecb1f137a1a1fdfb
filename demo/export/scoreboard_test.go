package export_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

func isScoreboard(command string) bool { return strings.HasPrefix(command, "scores ") }

// boardsOf describes each scoreboard of a view by its server time and each line's slot, score and ping.
func boardsOf(t *testing.T, file []byte, o export.Options) (boards []string) {
	o.Format = export.DM68
	for c := (&client{t: t, rest: convert(t, file, o)}); c.next(); {
		for _, command := range c.commands {
			board, ok := mod.Of(&c.table).ParseScoreboard([]byte(command))
			if !ok {
				continue
			}
			words := fmt.Sprint(c.time, ":")
			for _, line := range board.Lines {
				words += fmt.Sprintf(" %d=%d/%d", line.Slot, line.Score, line.Ping)
			}
			boards = append(boards, words)
		}
	}
	return boards
}

func TestAViewHasACurrentScoreboardEachSecondAndAtEachPoint(t *testing.T) {
	m, f := onePlayer()
	demotest.Join(f, 5, "Other", "")
	demotest.Join(f, 6, "Watcher", `\t\3`)
	f.Player(6)[msg.PlayerPersistant] = 9 // of someone whom they followed
	m.Steps(10).Player(5)[msg.PlayerPersistant] = 1
	pings := mod.Scoreboard{Lines: []mod.ScoreLine{{Slot: 5, Score: 1, Ping: 55}, {Slot: 2, Ping: 22}, {Slot: 6, Ping: -1}}}
	demotest.Send(m.Steps(20), string(mod.Of(m.Header.Configstrings).FormatScoreboard(pings)), 5)
	m.Steps(20).Player(2)[msg.PlayerPersistant] = 3
	demotest.Leave(m.Steps(20), 5)
	demotest.Join(m.Steps(20), 5, "Next", "")
	m.Steps(10)
	for from, want := range map[time.Duration][]string{
		0: {
			"1000: 2=0/0 5=0/0 6=0/0", "1500: 5=1/0 2=0/0 6=0/0", "2500: 5=1/55 2=0/22 6=0/0", "3500: 2=3/22 5=1/55 6=0/0",
			"4500: 2=3/22 6=0/0", "5500: 2=3/22 5=0/0 6=0/0",
		},
		3250 * time.Millisecond: {"4250: 2=3/22 5=1/55 6=0/0", "5250: 2=3/22 6=0/0"},
	} {
		if got := boardsOf(t, m.File(t), export.Options{Player: "2", From: from}); !slices.Equal(got, want) {
			t.Errorf("from %v:\ngot  %q\nwant %q", from, got, want)
		}
	}
}

// The real game's scoreboards are taken out of a recording, and each is compared with one that is made at the same frame.
func TestMadeScoreboardsAgreeWithTheGames(t *testing.T) {
	m := demotest.Load(t, demotest.Open(t, demotest.Capture(t, "restarts.mvd")))
	game, sent := mod.Of(m.Header.Configstrings), map[time.Duration]mod.Scoreboard{}
	for _, f := range m.Frames {
		f.Commands = slices.DeleteFunc(f.Commands, func(c demo.Command) bool {
			board, ok := game.ParseScoreboard(c.Text)
			if ok && board.Lines[0].Ping >= 0 { // not while the game changes maps
				sent[f.Elapsed] = board
			}
			return ok
		})
	}
	file := m.File(t)
	withoutPings := func(b mod.Scoreboard) string {
		for i := range b.Lines {
			b.Lines[i].Ping, b.Lines[i].Accuracy = 0, 0
		}
		slices.SortFunc(b.Lines, func(a, b mod.ScoreLine) int { return a.Slot - b.Slot })
		return fmt.Sprint(b.Red, b.Blue, b.Lines)
	}
	for at, want := range sent {
		c := &client{t: t, rest: convert(t, file, export.Options{Format: export.DM68, Player: "0", From: at, To: at + 1})}
		commands := slices.DeleteFunc(c.all(), func(command string) bool { return !isScoreboard(command) })
		if got, _ := game.ParseScoreboard([]byte(commands[0])); withoutPings(got) != withoutPings(want) {
			t.Errorf("at %v:\ngot  %v\nwant %v", at, got, want)
		}
	}
	if len(sent) < 3 {
		t.Errorf("the capture has only %d scoreboards", len(sent))
	}
}

func TestAClientsDemoKeepsTheScoresByTheKills(t *testing.T) {
	m, f := onePlayer()
	demotest.Join(f, 5, "Other", "")
	board := mod.Scoreboard{Lines: []mod.ScoreLine{{Slot: 5, Score: 4, Ping: 55}, {Slot: 2}}}
	demotest.Send(m.Steps(5), string(mod.Of(m.Header.Configstrings).FormatScoreboard(board)), 2)
	m.Steps(20).AddEntity(100).State = msg.Entity{msg.EntityType: mod.TypeObituary, msg.EntityOther: 2, msg.EntityOther2: 5}
	m.Steps(20)
	got := boardsOf(t, demotest.ClientDemo(t, m.Source(), 2), export.Options{From: 2 * time.Second})
	if want := []string{"3000: 5=5/55 2=0/0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAScoreboardOfAnUnknownLayoutIsOnlyRepeated(t *testing.T) {
	m, f := onePlayer()
	demotest.Send(f, "scores old", 2)
	for _, state := range []uint32{mod.MoveDead, 0, mod.MoveIntermission} { // at 1, 2 and 3 s
		f = m.Steps(20)
		f.Player(2)[msg.PlayerMoveType] = state
		demotest.Send(f, fmt.Sprint("scores ", state), 2)
		demotest.Send(f, "scores for another", 3)
	}
	m.Steps(400)
	file := m.File(t)
	for from, want := range map[int]string{1000: "scores 3", 1500: "scores 3", 2500: "", 20_000: "scores 5"} {
		c := &client{t: t, rest: convert(t, file, export.Options{Format: export.DM68, Player: "2", From: time.Duration(from) * time.Millisecond})}
		if c.next(); strings.Join(c.commands, ",") != want {
			t.Errorf("from %d ms: %q, want %q", from, c.commands, want)
		}
	}
}

func TestAClipOfTheIntermissionHasTheFinalScoreboard(t *testing.T) {
	for _, format := range []export.Format{export.MVD, export.TVD} {
		clip := convert(t, demotest.Capture(t, "restarts.mvd"), export.Options{Format: format, From: 80 * time.Second, To: 81 * time.Second})
		got := demotest.Load(t, demotest.Open(t, clip)).Frames[0].Commands
		if !slices.ContainsFunc(got, func(c demo.Command) bool { return c.Target == 6 && isScoreboard(string(c.Text)) }) {
			t.Errorf("a %s of the intermission has the commands %v", format, got)
		}
	}
}

func TestDamageBeforeAClipCostsOnlyItsPings(t *testing.T) {
	m, _ := onePlayer()
	m.Steps(2 * demo.KeyframeInterval)
	file := m.File(t)
	file[300] ^= 1
	if got := boardsOf(t, file, export.Options{Player: "2", From: 15 * time.Second}); !slices.Equal(got, []string{"16000: 2=0/0"}) {
		t.Errorf("got %q", got)
	}
}

// FuzzView makes a view of whatever a client's demo says, with the scoreboards that it takes from there.
func FuzzView(f *testing.F) {
	f.Add(`\gamename\baseoa\g_gametype\8`, "scores 1 0 0 0 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0", uint16(1), uint8(0))
	f.Add(`\gamename\cpma`, "xscores 1 2 0 abaaaaaaaaaa 0 0 0 0", uint16(500), uint8(1))
	f.Fuzz(func(t *testing.T, serverInfo, command string, fromMS uint16, game uint8) {
		if len(serverInfo)+len(command) > 1000 {
			return
		}
		m, first := onePlayer()
		demotest.Set(first, demo.ConfigServerInfo, serverInfo)
		demotest.Send(m.Step(), command, 2)
		m.Steps(25)
		o := export.Options{Format: export.DM71, From: time.Duration(fromMS) * time.Millisecond, Game: int(game % 3)}
		var out strings.Builder
		if err := write(t.Context(), &out, demotest.ClientDemo(t, m.Source(), 2), o); err == nil {
			(&client{t: t, rest: []byte(out.String())}).all()
		} else if !errors.Is(err, export.ErrOptions) && !errors.Is(err, demo.ErrFormat) {
			t.Fatal(err)
		}
	})
}
