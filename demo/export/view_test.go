package export_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/msg"
)

func view(t *testing.T, file []byte, player string) *client {
	t.Helper()
	return &client{t: t, rest: convert(t, file, export.Options{Format: export.DM68, Player: player})}
}

func TestViewHasThePlayerInEveryFrame(t *testing.T) {
	for name, slot := range map[string]int{
		"duel": 1, "ctf-6v6": 7, "ffa-64": 63, "restarts": 1, "edges": 0, "long-duel": 1, "long-ctf-6v6": 7, "long-ffa-64": 63,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			raw := demotest.Capture(t, name+".q3raw.zst")
			src, c := demotest.Open(t, raw), view(t, raw, fmt.Sprint(slot))
			table := src.Header().Configstrings.Clone()
			must(t, demo.Each(src, func(f *demo.Frame) error {
				must(t, table.Apply(f.Configstrings))
				p := f.Player(slot)
				if p == nil {
					return nil
				}
				if !c.next() || c.time != f.ServerTime || c.player != p.Decoded() || c.slot != slot {
					t.Fatalf("frame %d: the snapshot at %d has another state", f.Number, c.time)
				}
				if name != "edges" && !c.table.Equal(table) { // those of edges are more than a client holds
					t.Fatalf("frame %d: other configstrings", f.Number)
				}
				checkEntities(t, c, f, p.ClientNum(), name != "edges")
				return nil
			}))
			if c.next() {
				t.Error("a snapshot follows the last frame")
			}
		})
	}
}

func checkEntities(t *testing.T, c *client, f *demo.Frame, eyes int, complete bool) {
	visible := 0
	for slot, e := range f.Entities() {
		got, shown := c.entities[slot]
		allowed := slot != eyes && e.VisibleTo(eyes)
		if shown && (!allowed || got != e.State.Decoded(slot)) {
			t.Fatalf("frame %d: entity %d is hidden or has another state", f.Number, slot)
		}
		if allowed {
			visible++
		}
	}
	if len(c.entities) > visible || complete && len(c.entities) != min(visible, 256) {
		t.Fatalf("frame %d: %d entities of %d", f.Number, len(c.entities), visible)
	}
}

// onePlayer has a player in slot 2, and one frame.
func onePlayer() (*demotest.Match, *demo.Frame) {
	m := demotest.NewMatch()
	demotest.Join(m.Step(), 2, "Viewer", "")
	return m, m.Frames[0]
}

func TestVisibility(t *testing.T) {
	m, f := onePlayer()
	demotest.Join(f, 5, "Other", "")
	for i, flags := range []uint32{demo.FlagSingleClient, demo.FlagNotSingleClient, demo.FlagClientMask} {
		f.AddEntity(100 + i).Visibility = demo.Visibility{Flags: flags, SingleClient: 2}
	}
	f.AddEntity(103).Visibility = demo.Visibility{Flags: demo.FlagClientMask, SingleClient: 1<<2 | 1<<5}
	// An event of the viewer's, as a file without a trailer has it.
	f.AddEntity(104).State = msg.Entity{msg.EntityType: 14, msg.EntityFlags: 0x10, msg.EntityOther: 2}
	m.Step().Player(2)[msg.PlayerClientNum] = 5 // now following the other
	c := view(t, m.File(t), "2")
	for _, want := range [][]int{{5, 100, 103}, {2, 101, 103, 104}} {
		if c.next(); !slices.Equal(c.slots(), want) {
			t.Errorf("entities %v, want %v", c.slots(), want)
		}
	}
}

func TestNearestEntitiesStay(t *testing.T) {
	m, f := onePlayer()
	f.Player(2).SetVector(msg.PlayerOrigin, [3]float32{1000, 0, 0})
	for slot := 64; slot < 1000; slot++ {
		f.AddEntity(slot).State.SetVector(msg.EntityPosBase, [3]float32{float32(slot), 0, 0})
	}
	f.Entity(64).Flags = demo.FlagBroadcast
	f.Entity(65).State[msg.EntitySolid] = 0xFFFFFF // a door
	f.Entity(999).State[msg.EntityPosBase] = math.Float32bits(float32(math.NaN()))
	f = m.Step() // and then too large for a message
	for slot := 66; slot < 999; slot++ {
		for word := msg.EntityAposBase; word < msg.EntityOther; word++ {
			f.Entity(slot).State[word] = 0xF7F7F7F7
		}
	}
	c := view(t, m.File(t), "2")
	if c.next(); len(c.entities) != 256 || !slices.Equal(c.slots()[:3], []int{64, 65, 745}) || c.slots()[255] != 998 {
		t.Errorf("entities %v", c.slots())
	}
	if c.next(); len(c.entities) < 100 || len(c.entities) > 200 || c.slots()[2] != 999-(len(c.entities)-2) {
		t.Errorf("entities %v", c.slots())
	}
}

// A file without a trailer does not say which entities the game sends to everyone.
func TestKillsStayWithoutVisibilityFlags(t *testing.T) {
	m, f := onePlayer()
	for slot := 64; slot < 400; slot++ {
		f.AddEntity(slot).State.SetVector(msg.EntityPosBase, [3]float32{float32(slot), 0, 0})
	}
	f.Entity(399).State[msg.EntityType] = mod.TypeObituary
	if c := view(t, m.File(t), "2"); !c.next() || len(c.entities) != 256 || c.slots()[255] != 399 {
		t.Errorf("entities %v", c.slots())
	}
	t.Run("long-ffa-64", func(t *testing.T) {
		file := demotest.Capture(t, "long-ffa-64.mvd")
		s, err := stats.Collect(demotest.Open(t, convert(t, file, export.Options{Format: export.DM68, Player: "0"})))
		if must(t, err); len(s.Kills) != 396 {
			t.Errorf("the view has %d of 396 kills", len(s.Kills))
		}
	})
}

func TestUrbanTerrorsFormatHasTheSameMessages(t *testing.T) {
	file := demotest.Capture(t, "duel.mvd")
	urt := convert(t, file, export.Options{Format: export.URT, Player: "1"})
	src, err := demo.NewClientReader(demotest.At(urt))
	if must(t, err); !src.UrbanTerror() {
		t.Errorf("the file begins %.20q", urt)
	}
	demotest.Same(t, src, demotest.Open(t, convert(t, file, export.Options{Format: export.DM68, Player: "1"})), false)
}

func TestADM71IsForOneOfTwoGames(t *testing.T) {
	const line = " 2 0 0 0 0 0 0 0 0 0 0 0 0 0"
	for _, c := range []struct {
		game, version string
		baseq3        bool
		want, board   string
	}{
		{"baseq3", "baseq3-1", false, "baseoa-1", "scores 1 0 0 0" + line + " 0"},
		{"baseq3", "baseq3-1", true, "baseq3-1", "scores 1 0 0" + line},
		{"osp", "baseq3-1", true, "baseq3-1", "scores 1 0 0" + line},
		{"baseoa", "baseoa-1", false, "baseoa-1", "scores 1 0 0 0" + line + " 0"},
		{"baseoa", "baseoa-1", true, "baseq3-1", "scores 1 0 0" + line},
		{"cpma", "cpma-1", false, "cpma-1", "xscores 1 2 0 abaaaaaaaaaa 0 0 0 0"},
	} {
		m, _ := onePlayer()
		must(t, m.Header.Configstrings.Apply([]demo.Configstring{{Value: []byte(`\gamename\` + c.game)}, {Index: mod.ConfigGameVersion, Value: []byte(c.version)}}))
		got := &client{t: t, rest: convert(t, m.File(t), export.Options{Format: export.DM71, Player: "2", Baseq3: c.baseq3})}
		if commands := got.all(); string(got.table.Get(mod.ConfigGameVersion)) != c.want || !slices.Equal(commands, []string{c.board}) {
			t.Errorf("%+v: version %s, commands %q", c, got.table.Get(mod.ConfigGameVersion), commands)
		}
	}
}

func TestAClientsDemoShowsOnlyItsOwnPlayer(t *testing.T) {
	m, f := onePlayer()
	demotest.Join(f, 5, "Other", "")
	file := demotest.ClientDemo(t, m.Source(), 2)
	if c := view(t, file, ""); !c.next() || c.slot != 2 {
		t.Errorf("with no player, the view is that of slot %d", c.slot)
	}
	if got := refused(t, file, export.Options{Format: export.DM68, Player: "other"}); !strings.Contains(got, "the view of slot 2") {
		t.Errorf("another player: %s", got)
	}
}

func TestANameLosesItsModsColours(t *testing.T) {
	for _, name := range []string{"[tag]ONE", "CCCCCC[TAG]one"} {
		if c := view(t, testbed.Game(t, "osp-name"), name); !c.next() || !strings.Contains(string(c.table.Get(demo.ConfigPlayers+c.slot)), "one") {
			t.Errorf("%s is in slot %d", name, c.slot)
		}
	}
}

func TestCommands(t *testing.T) {
	m, _ := onePlayer()
	f := m.Step()
	for _, line := range []string{`cs 6 "echo"`, `bcs0 7 "echo"`, `/**/ "cs" 8 echo`, `disconnect "kicked"`, "clientLevelShot", `stuff "quit"`, ""} {
		demotest.Send(f, line, 2, demo.Everyone)
	}
	demotest.Send(f, "print other", 3)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprint("print ", i, strings.Repeat("\xf7", i*3)))
		demotest.Send(f, want[i], []int{2, demo.Everyone}[i%2])
	}
	want = append(want, "print "+strings.Repeat("x", 1016))
	demotest.Send(f, want[300]+"!", 2) // which an engine drops
	demotest.Send(f, want[300], 2)
	m.Steps(60)
	c := view(t, m.File(t), "2")
	if got := slices.DeleteFunc(c.all(), isScoreboard); !slices.Equal(got, want) || len(c.table.Get(6))+len(c.table.Get(8)) > 0 {
		t.Errorf("got %d commands of %d, or an echo", len(got), len(want))
	}
}

func TestLongConfigstrings(t *testing.T) {
	for _, length := range []int{0, 998, 999, 1000, 1024, 1998, 1999, 8180, 8191} {
		m, _ := onePlayer()
		demotest.Set(m.Step(), 30, "x")
		value := strings.Repeat("ab //", 2000)[:length]
		demotest.Set(m.Step(), 30, value)
		demotest.Set(m.Steps(3), 31, "say \"hi\"\x00cut")
		c := view(t, m.File(t), "2")
		if c.all(); string(c.table.Get(30)) != value[:min(length, 8180)] || string(c.table.Get(31)) != "say 'hi'" {
			t.Errorf("%d bytes arrive as %d; and %q", length, len(c.table.Get(30)), c.table.Get(31))
		}
	}
}

func TestAGamestateHoldsNoConfigstringOfTheFullLength(t *testing.T) {
	m, f := onePlayer()
	demotest.Set(f, 30, strings.Repeat("x", demo.MaxConfigstringLength))
	m.Step()
	c := view(t, m.File(t), "2")
	if c.all(); len(c.table.Get(30)) != 8190 {
		t.Errorf("the configstring has %d bytes", len(c.table.Get(30)))
	}
}

func TestTooMuchText(t *testing.T) {
	m, f := onePlayer()
	demotest.Set(f, demo.ConfigSystemInfo, `\sv_pakNames\`+strings.Repeat("p", 8000)+`\pmove_fixed\1`)
	for index := 32; index < 40; index++ {
		demotest.Set(f, index, strings.Repeat("\xf7", 3000)) // and each byte takes 11 bits
	}
	f = m.Steps(5)
	demotest.Set(f, 2, strings.Repeat("m", 7000))
	m.Steps(10)
	c := view(t, m.File(t), "2")
	if c.next(); len(c.table.Get(36)) != 3000 || string(c.table.Get(1)) != `\pmove_fixed\1` {
		t.Errorf("at first: %d bytes in configstring 36, and system info %q", len(c.table.Get(36)), c.table.Get(1))
	}
	if c.all(); len(c.table.Get(2)) != 7000 || len(c.table.Get(546)) == 0 || len(c.table.Get(36)) != 0 {
		t.Error("the settings and the player did not have first call on the space")
	}
}

func TestRestartIsAnnouncedOnce(t *testing.T) {
	m, _ := onePlayer()
	f := m.Step()
	f.ServerTime += 400
	demotest.Set(f, demo.ConfigLevelStart, "1050")
	demotest.Send(f, "map_restart\n", demo.Everyone)
	demotest.Set(m.Step(), demo.ConfigLevelStart, "2000") // as a mod does after a timeout
	for name, file := range map[string][]byte{"with a command": m.File(t), "without": demotest.Capture(t, "restarts.mvd")} {
		c, restarts := view(t, file, "2"), 0
		for c.next() {
			if slices.Contains(c.commands, "map_restart\n") {
				restarts++
			}
			if c.flags != uint32(4*restarts) {
				t.Fatalf("%s: flags %d after %d restarts", name, c.flags, restarts)
			}
		}
		if restarts != 1 {
			t.Errorf("%s: %d restarts", name, restarts)
		}
	}
}

func TestTimeNeverRunsBackForTheClient(t *testing.T) {
	m, _ := onePlayer()
	for _, now := range []int32{1000, 400, -50, 0, math.MaxInt32, math.MinInt32 + 49} {
		m.Step().ServerTime = now
	}
	c := view(t, m.File(t), "2")
	var times []int32
	for c.next() {
		times = append(times, c.time)
	}
	if want := []int32{1000, 1000, 400, 0, 50, math.MaxInt32, 0}; !slices.Equal(times, want) || c.gamestates != 5 {
		t.Errorf("times %v, want %v; %d game states", times, want, c.gamestates)
	}
}

func TestChoosingAPlayer(t *testing.T) {
	m := demotest.NewMatch()
	f := m.Step()
	demotest.Join(f, 0, "Twin", "")
	demotest.Join(f, 1, "^1Twin", "")
	demotest.Join(f, 2, "sarge\x1b", "")
	demotest.Join(m.Steps(20), 3, "^2La^7te", "") // at 1 s
	demotest.Leave(m.Steps(20), 3)
	demotest.Join(m.Steps(20), 3, "Next", "")
	demotest.Join(m.Steps(20), 4, "^2La^7te", "") // back at 4 s
	demotest.Leave(m.Steps(20), 1)
	m.Steps(20)
	file := m.File(t)

	for _, c := range []struct {
		player          string
		from            time.Duration
		snapshots, slot int
	}{{"late", 0, 20 + 41, 4}, {"3", 0, 20 + 61, 3}, {"Next", 0, 61, 3}, {"^1Twin", 0, 100, 1}, {"Twin", 5500 * time.Millisecond, 11, 0}} {
		demo, n := &client{t: t, rest: convert(t, file, export.Options{Format: export.DM71, Player: c.player, From: c.from})}, 0
		for demo.next() {
			n++
		}
		if n != c.snapshots || demo.slot != c.slot || string(demo.table.Get(544+3)) != `n\Next` {
			t.Errorf("%s: %d snapshots, ending in slot %d", c.player, n, demo.slot)
		}
	}
	for player, want := range map[string]string{"Twin": "several", "Nobody": "no player", "9": "no player", "64": "no player", "": "needs a player"} {
		for _, format := range []export.Format{export.DM68, export.CSV} {
			refusal := refused(t, file, export.Options{Format: format, Player: player})
			if !strings.Contains(refusal, want) || !strings.Contains(refusal, "slot 4: Late") || strings.Contains(refusal, "\x1b") {
				t.Errorf("%q: %s", player, refusal)
			}
		}
	}
}

func TestChoosingAPlayerByAnEarlierName(t *testing.T) {
	m := demotest.NewMatch()
	must(t, m.Header.Configstrings.Set(demo.ConfigPlayers+1, []byte(`n\First`)))
	demotest.Join(m.Step(), 1, "Unnamed", "")
	demotest.Join(m.Step(), 2, "Unnamed", "")
	for _, names := range [][2]string{{"^1Sarge", "Doom"}, {"^2Sarge", "at 10.1.2.3"}, {"Doom", "gg"}} {
		f := m.Step()
		demotest.Join(f, 1, names[0], "")
		demotest.Join(f, 2, names[1], "")
	}
	file := m.File(t)
	for player, slot := range map[string]int{"First": 1, "sarge": 1, "Doom": 1, "at 10.1.2.3": 2} {
		if c := view(t, file, player); !c.next() || c.slot != slot {
			t.Errorf("%s is in slot %d, want %d", player, c.slot, slot)
		}
	}
	for player, want := range map[string]string{"Unnamed": "several", "at 10.1.2.3": "no player"} {
		if got := refused(t, file, export.Options{Format: export.DM68, Player: player, Public: true}); !strings.Contains(got, want) {
			t.Errorf("%s: %s", player, got)
		}
	}
}
