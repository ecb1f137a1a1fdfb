package export_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/internal/demotest"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/testbed"
)

func statsOf(t *testing.T, file []byte) *stats.Stats {
	t.Helper()
	s, err := stats.Collect(demotest.Open(t, file))
	must(t, err)
	return s
}

func checkGamesCutOut(t *testing.T, file []byte) {
	result := func(g stats.Game) string {
		words := fmt.Sprint(g.Ended, g.Teams, g.EndClockMS/1000)
		for _, p := range g.Players {
			words += fmt.Sprint(" ", p.Slot, ":", p.Kills, "-", p.Deaths)
		}
		if g.Winner != nil {
			words += g.Winner.Team + g.Winner.Name
		}
		return words
	}
	games := statsOf(t, file).Games
	for _, want := range games {
		got := statsOf(t, convert(t, file, export.Options{Format: export.MVD, Game: want.Number})).Games
		if len(got) != 1 || got[0].StartMS != 0 || result(got[0]) != result(want) {
			t.Errorf("game %d is %s, and cut out it gives %+v", want.Number, result(want), got)
		}
	}
	if got := refused(t, file, export.Options{Format: export.MVD, Game: 3}); len(games) == 0 || !strings.Contains(got, fmt.Sprint("has ", len(games))) {
		t.Errorf("a game that is not there: %s", got)
	}
}

func TestAGameCutOutHasItsResult(t *testing.T) {
	checkGamesCutOut(t, testbed.Game(t, "rematch"))
	for _, name := range []string{"cpma-rounds.dm_68", "cpma-forfeit.dm_68", "baseq3-two-games.dm_68"} {
		t.Run(name, func(t *testing.T) { checkGamesCutOut(t, demotest.HumanDemo(t, name)) })
	}
}

func TestTimesAreOnTheGamesClock(t *testing.T) {
	// After 5 s of warm-up, CPMA plays for 20 s, with a time-out of 10 s at 0:04.
	m, _ := onePlayer()
	must(t, m.Header.Configstrings.Apply([]demo.Configstring{{Value: []byte(`\gamename\cpma`)}, {Index: 672, Value: []byte(`tw\-1`)}}))
	demotest.Set(m.Steps(100), 672, `tw\0\ts\6000`)
	demotest.Set(m.Steps(80), 672, `tw\0\ts\6000\te\4000`)
	demotest.Set(m.Steps(200), 672, `tw\0\ts\6000\td\10000`)
	demotest.Send(m.Steps(320), `print "Timelimit hit."`, demo.Everyone)
	m.Steps(100)
	file := m.File(t)
	for want, clock := range map[string][2]int{"6000-36000": {0, 0}, "8000-9000": {2, 3}, "9000-21000": {3, 5}, "26000-36000": {10, 99}} {
		o := export.Options{Format: export.TVD, Game: 1, From: time.Duration(clock[0]) * time.Second, To: time.Duration(clock[1]) * time.Second}
		frames := demotest.Load(t, demotest.Open(t, convert(t, file, o))).Frames
		if got := fmt.Sprint(frames[0].ServerTime, "-", frames[len(frames)-1].ServerTime); got != want {
			t.Errorf("%v to %v on the clock are the server times %s, want %s", o.From, o.To, got, want)
		}
	}
	if got := refused(t, file, export.Options{Format: export.MVD, Game: 1, From: time.Minute}); !strings.Contains(got, "from 0:00 to 0:20") {
		t.Errorf("past the game's end: %s", got)
	}
	must(t, m.Header.Configstrings.Set(demo.ConfigServerInfo, []byte(`\gamename\other`)))
	if got := refused(t, m.File(t), export.Options{Format: export.MVD, Game: 1}); !strings.Contains(got, "this mod") {
		t.Errorf("an unknown mod: %s", got)
	}
}
