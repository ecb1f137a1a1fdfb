package recorder_test

import (
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/recorder"
)

func shortIdle(c *recorder.Config) { c.IdleLimit = 10 * time.Second }

func TestAMatchThatEveryoneLeavesEndsAtTheIdleLimit(t *testing.T) {
	for name, bots := range map[string]int{"empty": 0, "left to the bots": 3} {
		t.Run(name, func(t *testing.T) {
			withRig(t, shortIdle, func(r *rig) {
				g := r.playing()
				g.bots = bots
				r.order("forgotten", 0)
				g.play(20)
				g.humans = 0
				g.prev.Reset() // so that the bots' configstrings follow them to their new slots
				g.gameState("q3dm6", true)
				g.play(190)
				r.expect("forgotten", catalog.StateRecording, "")
				g.play(20)
				r.expect("forgotten", catalog.StateStored, catalog.EndIdleLimit)
			})
		})
	}
}

func TestBotsAloneAreNotIdle(t *testing.T) {
	withRig(t, shortIdle, func(r *rig) {
		g := r.playing()
		g.humans, g.bots = 0, 4
		r.order("bots", 0)
		g.play(400)
		r.expect("bots", catalog.StateRecording, "")
	})
}

func TestAPauseIsNotIdleAndKeepsWallClockTimes(t *testing.T) {
	withRig(t, shortIdle, func(r *rig) {
		g := r.playing()
		r.order("paused", 0)
		began := time.Now()
		g.play(100)
		g.pause(5 * time.Minute)
		g.play(100)
		ended := time.Now()
		r.stopMatch("paused")
		g.play(1)
		m := r.expect("paused", catalog.StateStored, catalog.EndStopped)
		r.expectWhole(m, [2]int{1, 200})
		if got := m.Recordings[0]; got.StartTime.Sub(began).Abs() > tick || got.EndTime.Sub(ended).Abs() > 3*tick {
			r.t.Errorf("it is listed from %v to %v, want %v to %v", got.StartTime, got.EndTime, began, ended)
		}
	})
}

func TestAutomaticRecordingWakesWhenPeopleCome(t *testing.T) {
	withRig(t, shortIdle, func(r *rig) {
		g := r.playing()
		g.humans = 0
		g.start(automatic, "")
		g.play(300)
		g.humans = 2
		g.play(20)
		g.quit()
		all := r.all()
		if len(all) != 2 || all[0].EndReason != catalog.EndIdleLimit {
			r.t.Fatalf("the matches are %+v", all)
		}
		r.expectWhole(all[1], [2]int{301, 320})
	})
}

func TestWaitAndLengthLimits(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.WaitLimit, c.LengthLimit = 8*time.Second, 16*time.Second }, func(r *rig) {
		r.order("nobody came", 0)
		wait(7 * time.Second)
		r.expect("nobody came", catalog.StatePending, "")
		wait(3 * time.Second)
		r.expect("nobody came", catalog.StateCancelled, catalog.EndWaitLimit)

		g := r.playing()
		r.order("endless", 0)
		g.play(310)
		r.expect("endless", catalog.StateRecording, "")
		g.play(40)
		r.expect("endless", catalog.StateStored, catalog.EndLengthLimit)
	})
}

func TestABotMatchWhoseServerQuitEndsAtTheIdleLimit(t *testing.T) {
	withRig(t, shortIdle, func(r *rig) {
		g := r.playing()
		r.order("forgotten", 0)
		g.play(10)
		g.quit()
		wait(8 * time.Second)
		r.expect("forgotten", catalog.StateRecording, "")
		wait(6 * time.Second)
		r.expectWhole(r.expect("forgotten", catalog.StateStored, catalog.EndIdleLimit), [2]int{1, 10})
	})
}

func TestAutomaticMatchesNeedEnoughHumans(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.MinHumans = 2 }, func(r *rig) {
		g := r.playing()
		for _, c := range []struct {
			id     string
			humans int
		}{{"lonely", 1}, {"duel", 2}} {
			g.humans, g.bots = c.humans, 3
			g.start(automatic, c.id)
			g.play(10)
			g.loadMap("q3dm6")
		}
		r.expect("lonely", catalog.StateCancelled, catalog.EndTooFewHumans)
		r.expect("duel", catalog.StateStored, catalog.EndMapEnded)
	})
}
