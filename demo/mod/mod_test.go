package mod_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

func tableOf(values map[int]string) *demo.Configstrings {
	table := new(demo.Configstrings)
	for index, value := range values {
		_ = table.Set(index, []byte(value)) // one that is too long stays empty
	}
	return table
}

func named(gamename string) *mod.Mod {
	return mod.Of(tableOf(map[int]string{0: `\gamename\` + gamename}))
}

var baseq3, openArena, cpma, osp, other = named("baseq3"), named("baseoa"), named("cpma"), named("osp"), named("q3urt43")

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestRecognising(t *testing.T) {
	for _, c := range []struct{ server, system, name, version string }{
		{`\gamename\baseq3`, ``, "baseq3", "baseq3-1"},
		{`\gamename\baseq3`, `\fs_game\MissionPack`, "Team Arena", "baseq3-1"},
		{`\gamename\missionpack`, ``, "Team Arena", "baseq3-1"},
		{`\gamename\baseq3\g_unlagged\0`, `\fs_game\b3a`, "baseq3a", "baseq3-1"},
		{`\gamename\baseoa`, ``, "OpenArena", "baseoa-1"},
		{`\gamename\CPMA`, ``, "CPMA", "cpma-1"},
		{`\gamename\osp`, ``, "OSP", "baseq3-1"},
		{`\gamename\baseq3\gameversion\OSP v1.01`, ``, "OSP", "baseq3-1"},
		{`\gamename\defrag`, `\fs_game\missionpack`, "", ""},
		{``, ``, "", ""},
	} {
		m := mod.Of(tableOf(map[int]string{0: c.server, 1: c.system}))
		equal(t, c.server, []any{m.Name, m.GameVersion, m.Known()}, []any{c.name, c.version, c.name != ""})
	}
	equal(t, "by version", []*mod.Mod{mod.WithGameVersion("baseoa-1"), mod.WithGameVersion("")}, []*mod.Mod{openArena, nil})
}

func TestNumbersThatDiffer(t *testing.T) {
	equal(t, "item 36", []string{baseq3.Item(36), openArena.Item(36), cpma.Item(36)}, []string{"item 36", "holdable_kamikaze", "item_armor_jacket"})
	equal(t, "means 23", []string{baseq3.Cause(23).Name, openArena.Cause(23).Name, cpma.Cause(24).Name}, []string{"grappling hook", "nailgun", "cause 24"})
	equal(t, "means 7", cpma.Cause(7), mod.Cause{Name: "rocket launcher", Weapon: mod.RocketLauncher, Splash: true})
	p := &msg.Player{msg.PlayerStats + 3: 30, msg.PlayerStats + 4: 40}
	equal(t, "armour", []int{baseq3.Armor(p), named("missionpack").Armor(p), openArena.Armor(p), cpma.Armor(p)}, []int{30, 40, 40, 30})
}

func TestColourCodes(t *testing.T) {
	const name = "^xCCCCCC^1[^bTAG^N]^Xff00aaone^x12"
	equal(t, "OSP", []string{osp.Plain(name), osp.Colored(name)}, []string{"[TAG]one12", "^1[TAG]one^x12"})
	equal(t, "CPMA", []string{cpma.Plain(name), cpma.Colored(name)}, []string{"CCCCCC[TAG]ff00aaone12", name})
}

func TestState(t *testing.T) {
	read := func(values map[int]string) mod.State { return mod.Of(tableOf(values)).State(tableOf(values)) }
	equal(t, "baseq3", read(map[int]string{0: `\gamename\baseq3\g_gametype\1\timelimit\10\fraglimit\5\capturelimit\8`, 5: "900", 6: "3", 7: "-9999", 21: "50", 22: "qtrue"}),
		mod.State{Rules: mod.Rules{Duel: true, Frags: true}, TimeLimit: 10 * time.Minute, ScoreLimit: 5, Countdown: 900, Start: 50, Over: true, Red: 3, BlueGone: true})
	equal(t, "CPMA in play", read(map[int]string{0: `\gamename\cpma\g_gametype\9`, 672: `sb\5\sr\34\tw\0\ts\700\td\20\te\0\tl\15\cr\2\cb\0\nr\\nb\cows`, 710: `sb\14\sr\61`}),
		mod.State{Rules: mod.Rules{Teams: true, Frags: true}, TimeLimit: 15 * time.Minute, Start: 700, Paused: 20 * time.Millisecond, Red: 61, Blue: 14, BlueName: "cows", BlueGone: true})
	equal(t, "CPMA after its last round", read(map[int]string{0: `\gamename\cpma\g_gametype\7`, 672: `sb\15\sr\13\tw\-1\tl\2\sl\15`, 710: `sb\12\sr\13`}),
		mod.State{Rules: mod.Rules{Teams: true, Rounds: true}, ScoreLimit: 15, StartsEachRound: true, Waiting: true, Red: 13, Blue: 15})
	equal(t, "first place in CPMA", read(map[int]string{0: `\gamename\cpma\g_gametype\1`, 710: `sb\17\sr\-3`}).Red, 17)
	equal(t, "freeze tag", read(map[int]string{0: `\gamename\osp\g_gametype\3`, 873: "1"}).Freeze, true)
	equal(t, "last man standing", read(map[int]string{0: `\gamename\baseoa\g_gametype\10`}).Rules, mod.Rules{Rounds: true})
}

func TestNotices(t *testing.T) {
	for _, c := range []struct {
		mod     *mod.Mod
		command string
		want    mod.Notice
	}{
		{baseq3, "print \"Timelimit hit.\n\"", mod.NoticeEnd},
		{baseq3, "print \"^1Sarge^7 hit the fraglimit.\n\"", mod.NoticeEnd},
		{baseq3, "print \"Timelimit hit.^7 entered the game\n\"", mod.NoNotice},
		{baseq3, "print \"A^7 renamed to B hit the fraglimit.\n\"", mod.NoNotice},
		{baseq3, "print \"unknown cmd B hit the fraglimit.\n\"", mod.NoNotice},
		{cpma, "print \"Timelimit hit\n\"", mod.NoticeEnd},
		{cpma, "print \"\n^3Match Over!\n\"", mod.NoticeEnd},
		{cpma, "print \"match over^7 is ready!\n\"", mod.NoNotice},
		{cpma, "print \"A^7 called a vote: B has won the match\n\"", mod.NoNotice},
		{cpma, "chat \"Match Over!\"", mod.NoNotice},
		{cpma, "cp \"^3Overtime! ^52 minutes added\n\"", mod.NoticeOvertime},
		{cpma, "print \"^3Overtime Mode: ^52-minute Periods\n\"", mod.NoNotice},
		{osp, "cp \"Sudden Death Overtime!\"", mod.NoticeOvertime},
		{openArena, "elimination 1 0 5000", mod.NoticeRound},
		{other, "print \"Timelimit hit.\n\"", mod.NoNotice},
	} {
		got, _ := c.mod.Notice([]byte(c.command))
		equal(t, c.command, got, c.want)
	}
}

func TestChat(t *testing.T) {
	for _, c := range []struct {
		mod     *mod.Mod
		command string
		want    mod.Line
	}{
		{baseq3, "chat \"A^7\x19: ^2gg\" 4", mod.Line{Kind: mod.ChatPublic, Slot: 4, Name: "A", Text: "^2gg"}},
		{baseq3, `chat "A^7: ^2gg"`, mod.Line{Kind: mod.ChatPrivate, Slot: -1, Text: "A^7: ^2gg"}},
		{cpma, `chat "a: long: name^7: ^2gg: wp"`, mod.Line{Kind: mod.ChatPublic, Slot: -1, Name: "a: long: name", Text: "^2gg: wp", Unsure: true}},
		{cpma, `mm2 3 9 "quad"`, mod.Line{Kind: mod.ChatTeam, Slot: 3, Text: "quad"}},
		{cpma, `mm2 300`, mod.Line{Kind: mod.ChatTeam, Slot: -1}},
	} {
		got, _ := c.mod.Chat(demo.Command{Target: 1, Text: []byte(c.command)})
		equal(t, c.command, got, c.want)
	}
}

func TestNoModHandsAViewerACommandToRun(t *testing.T) {
	for _, m := range []*mod.Mod{baseq3, openArena, cpma, osp, other} {
		for command, safe := range map[string]bool{
			"stuff quit": false, ` "STUFF" quit`: false, "rec a": false, "ss a": false, "crecord": false, "cscreenshot": false, "disconnect": false,
			`print "stuff"`: true, "xscores 0": true,
		} {
			equal(t, m.Name+": "+command, m.IsSafe([]byte(command)), safe)
		}
	}
}

func TestScoreboards(t *testing.T) {
	board := mod.Scoreboard{Red: 5, Blue: 2, Lines: []mod.ScoreLine{{Slot: 1, Score: -1}, {Slot: 4, Score: 7, Ping: 35, Minutes: 3, Powerups: 2, Captures: 1}}}
	for m, want := range map[*mod.Mod]string{
		baseq3:    "scores 2 5 2 4 7 35 3 0 2 0 0 0 0 0 0 0 1 1 -1 0 0 0 0 0 0 0 0 0 0 0 0",
		openArena: "scores 2 5 2 0 4 7 35 3 0 2 0 0 0 0 0 0 0 1 0 1 -1 0 0 0 0 0 0 0 0 0 0 0 0 0",
		cpma:      "xscores 2 4 7 abbdbdbdaaaa 3 2 0 0 1 -1 abaaaaaaaaaa 0 0 0 0",
	} {
		equal(t, m.Name, string(m.FormatScoreboard(board)), want)
		parsed, _ := m.ParseScoreboard([]byte(want))
		equal(t, m.Name+" read back", string(m.FormatScoreboard(parsed)), want)
	}
	if _, ok := openArena.ParseScoreboard(baseq3.FormatScoreboard(board)); ok {
		t.Error("OpenArena read baseq3's layout")
	}
	full := baseq3.FormatScoreboard(mod.Scoreboard{Lines: make([]mod.ScoreLine, msg.MaxClients)})
	if parsed, _ := baseq3.ParseScoreboard(full); len(full) > 1022 || len(parsed.Lines) < 30 {
		t.Errorf("a full server's has %d bytes and %d lines", len(full), len(parsed.Lines))
	}
}

func reportsIn(m *mod.Mod, commands ...string) (reports []mod.Report) {
	var reader mod.ReportReader
	var f demo.Frame
	f.AddPlayer(9)[msg.PlayerClientNum] = 2
	for _, command := range commands {
		reports = append(reports, reader.Read(m, &f, demo.Command{Target: 9, Text: []byte(command)})...)
	}
	return reports
}

const (
	cpmaStats   = " 160 7 20 1 0 2 0 3 9 2 1 1 0 900 450 100 50 1 0 2 0 2 1 30000 2 abavaqbaaaaa -3 3 1 0 0 0 0"
	ospStats    = "statsinfo 1 -3 0 3 1 0 0 0 900 450 0 0 0 0 0 0 0 1 0 0 2  160 65543 131092 1 0 3 9 2 1"
	ospEndStats = "xstats1 2 160 65543 131092 1 0 3 9 2 1 100 50 900 450 1 0 0 2\n"
	endHead     = "print \"\n^7TEAM Player          Kll Dth Sui TK ^3NET^7 Eff    ^2DG    ^1DR   ^6TD  ^3Score\n^7-----\n\""
	endRow      = "print \"^1RED  ^7agent 47          3   1   0  0^3  -2^7  59^2   900^1   450^6   82^3     34\n\""
)

func TestReports(t *testing.T) {
	want := mod.Report{
		Slot: 2, Score: -3, HasScore: true, DamageGiven: 900, DamageTaken: 450,
		Weapons: []mod.Accuracy{{Weapon: mod.RocketLauncher, Shots: 20, Hits: 7}, {Weapon: mod.Railgun, Shots: 9, Hits: 3}},
	}
	for _, verb := range []string{"mstats", "mstatsa", "xstats2", "xstats2a"} {
		equal(t, verb, reportsIn(cpma, verb+" 2"+cpmaStats), []mod.Report{want})
	}
	equal(t, "statsinfo", reportsIn(osp, ospStats), []mod.Report{want})
	want.Score, want.HasScore = 0, false
	equal(t, "xstats1", reportsIn(osp, ospEndStats), []mod.Report{want})
	equal(t, "a table", reportsIn(osp, endRow, endHead, endRow), []mod.Report{{Slot: -1, Name: "agent 47", DamageGiven: 900, DamageTaken: 450}})

	var who []string
	for _, r := range reportsIn(cpma, `duelendscores "^1Won" Lost 0`, "xstats2a 0"+cpmaStats, "xstats2a 1"+cpmaStats, "xstats2a 0"+cpmaStats) {
		who = append(who, fmt.Sprint(r.Name, r.Slot))
	}
	equal(t, "the end of a duel in 1.50", who, []string{"Won-1", "Lost-1", "0"})

	cut := []string{"mstats", "mstats 64" + cpmaStats, "mstats 2 160 7 20", "mstats 2" + strings.Split(cpmaStats, " -3")[0], ospStats[:60], ospEndStats[:42]}
	equal(t, "commands that are cut short", len(reportsIn(cpma, cut...))+len(reportsIn(osp, cut...)), 0)
	equal(t, "another mod's commands", len(reportsIn(baseq3, "mstats 2"+cpmaStats, ospStats, endHead, endRow)), 0)
}

// FuzzCommands checks that no text makes a parser panic or name a slot that does not exist.
func FuzzCommands(f *testing.F) {
	for _, seed := range []string{
		"mstats 2" + cpmaStats, ospStats, ospEndStats, endRow, "xscores 1 4 7 abbdbdbdaaaa 3 2 0 0", "scores 1 0 0 4 7 35 3 0 2 0 0 0 0 0 0 0 1",
		"chat \"A^7\x19: ^2gg\" 4", `mm2 3 9 "quad"`, `sb\5\sr\34\tw\0\ts\700\te\9`,
	} {
		f.Add(endHead, seed)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var frame demo.Frame
		demotest.Send(&frame, second, 0)
		c := frame.Commands[0]
		for _, m := range []*mod.Mod{baseq3, openArena, cpma, osp, other} {
			m.State(tableOf(map[int]string{0: first, 672: second, 710: second}))
			m.IsPublic(&frame, c)
			line, _ := m.Chat(c)
			slots := []int{line.Slot}
			board, _ := m.ParseScoreboard(c.Text)
			for _, l := range board.Lines {
				slots = append(slots, l.Slot)
			}
			if _, ok := m.ParseScoreboard(m.FormatScoreboard(board)); !ok {
				t.Errorf("%s cannot read back %+v", m.Name, board)
			}
			for _, r := range reportsIn(m, first, second) {
				slots = append(slots, r.Slot)
			}
			for _, slot := range slots {
				if slot < -1 || slot >= msg.MaxClients {
					t.Errorf("%s gives slot %d", m.Name, slot)
				}
			}
		}
	})
}
