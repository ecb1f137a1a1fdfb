package recorder_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/recorder"
)

func TestConsoleMatchEndsWithTheMapAndGetsASuffix(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(5)
		g.start(console, "cup")
		g.play(10)
		g.gameState("q3dm6", true)
		g.play(10)
		g.loadMap("q3dm17")
		g.play(10)
		g.start(console, "cup")
		g.play(10)
		g.quit()
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndMapEnded), [2]int{6, 15}, [2]int{16, 25})
		r.expectWhole(r.expect("cup-2", catalog.StateStored, catalog.EndServerQuit), [2]int{36, 45})
	})
}

func TestAResentStartCountsOnce(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.newGame()
		g.loadMap("q3dm6")
		for range 2 {
			g.start(console, "cup")
			g.play(10)
			g.stop()
		}
		for range 3 {
			g.connect()
			g.cut()
			r.restart()
		}
		if all := r.all(); len(all) != 2 {
			r.t.Fatalf("there are %d matches, want 2", len(all))
		}
		r.expectWhole(r.expect("cup-2", catalog.StateStored, catalog.EndStopped), [2]int{11, 20})
	})
}

func TestWhoTakesOverFromWhom(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(automatic, "auto")
		g.play(10)
		g.start(console, "admin")
		g.play(10)
		g.start(automatic, "ignored")
		if _, err := r.Start(r.t.Context(), recorder.Order{ServerID: "s1", MatchID: "early"}); !errors.Is(err, recorder.ErrBusy) {
			r.t.Errorf("a bot's start during a console match: %v", err)
		}
		g.stop()
		g.start(automatic, "auto")
		g.play(10)
		r.order("bot", 0)
		g.play(10)
		g.start(console, "refused")
		g.expectNotice(`is recording match "bot"`)
		g.stop()
		g.expectNotice("only StopMatch")
		g.play(10)
		r.stopMatch("bot")
		g.quit()

		r.expectWhole(r.expect("auto", catalog.StateStored, catalog.EndTakenOver), [2]int{1, 10})
		r.expectWhole(r.expect("admin", catalog.StateStored, catalog.EndStopped), [2]int{11, 20})
		r.expectWhole(r.expect("auto-2", catalog.StateStored, catalog.EndTakenOver), [2]int{21, 30})
		r.expectWhole(r.expect("bot", catalog.StateStored, catalog.EndStopped), [2]int{31, 50})
		if all := r.all(); len(all) != 4 {
			r.t.Errorf("there are %d matches, want 4", len(all))
		}
	})
}

func TestAnExactStartFailsOnATakenID(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(exact, "final")
		g.play(3)
		g.loadMap("q3dm17")
		g.play(3)
		g.stop()
		g.start(exact, "final")
		if err := g.result(); !errors.Is(err, catalog.ErrExists) {
			r.t.Errorf("the stream ended with %v", err)
		}
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, 3}, [2]int{4, 6})
	})
}

func TestHangingUpBetweenMapsNeedsNoGraceTime(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(10)
		g.endMap()
		g.cut()
		r.stopMatch("final")
		wait(15 * time.Second)
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, 10})
	})
}

func TestStartsAtOnceKeepToTheLimit(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.MaxMatches = 3 }, func(r *rig) {
		var games []*game
		for i := range 12 {
			g := r.newGame()
			g.server = fmt.Sprint("s", i)
			g.start(console, "")
			games = append(games, g)
		}
		for _, g := range games {
			g.dial()
		}
		if all := r.all(); len(all) != 3 {
			r.t.Errorf("there are %d matches, want 3", len(all))
		}
	})
}

func TestAFileTooLongForMemoryIsStoredWhole(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.chatter = 32_000
		g.start(console, "long")
		g.play(560)
		g.stop()
		m := r.expect("long", catalog.StateStored, catalog.EndStopped)
		if r.expectWhole(m, [2]int{1, 560}); m.Size() <= 16<<20 {
			r.t.Errorf("it has only %d bytes", m.Size())
		}
	})
}
