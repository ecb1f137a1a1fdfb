package recorder_test

import (
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// lostIn returns a game whose link broke after frame 20 of a bot's match. It
// has played 20 more, and the match is stored without them.
func (r *rig) lostIn(id string) *game {
	g := r.playing()
	r.order(id, 0)
	g.play(20)
	g.cut()
	g.play(20)
	wait(2 * r.config.Grace)
	r.expect(id, catalog.StateStored, catalog.EndServerLost)
	return g
}

func (g *game) backfill() {
	g.connect(func(h *mvdv1.Hello) { h.Backfill = true })
	g.quit()
}

func TestALateStopOfALostMatchLeavesTheNextAlone(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.lostIn("first")
		r.order("second", 0)
		g := r.playing()
		g.play(20)
		r.stopMatch("first")
		g.play(20)
		r.stopMatch("second")
		g.quit()
		r.expectWhole(r.expect("second", catalog.StateStored, catalog.EndStopped), [2]int{1, 40})
	})
}

func TestALateStopOfALostMatchKeepsThoseFromTheSameOutage(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.lostIn("first")
		for _, id := range []string{"second", "third"} {
			r.order(id, 0)
			g.play(20)
			r.stopMatch(id)
		}
		r.stopMatch("first")
		g.play(1)
		g.trickle()
		r.expectWhole(r.expect("first-2", catalog.StateStored, catalog.EndTakenOver), [2]int{21, 40})
		r.expectWhole(r.expect("second-2", catalog.StateStored, catalog.EndStopped), [2]int{41, 60})
		r.expectWhole(r.expect("third-2", catalog.StateStored, catalog.EndStopped), [2]int{61, 80})
	})
}

func TestABackfillForALostMatchDisplacesNothing(t *testing.T) {
	for name, start := range map[string]func(*rig) *game{
		"a bot's": func(r *rig) *game {
			r.order("second", 0)
			return r.playing()
		},
		"the console's": func(r *rig) *game {
			wait(r.config.IdleLimit)
			g := r.playing()
			g.start(console, "second")
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, shortIdle, func(r *rig) {
				earlier := r.lostIn("first")
				live := start(r)
				live.play(20)
				earlier.backfill()
				live.play(20)
				r.expect("second", catalog.StateRecording, "")
				live.pause(r.config.IdleLimit + 10*time.Second)
				r.expectWhole(r.match("first-2"), [2]int{21, 40})
				r.stopMatch("second")
				live.quit()
				r.expectWhole(r.expect("second", catalog.StateStored, catalog.EndStopped), [2]int{1, 40})
			})
		})
	}
}

func TestTwoRunsBringFramesForAMatchThatWasCancelledMeanwhile(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		earlier := r.newGame()
		earlier.loadMap("q3dm6")
		r.order("final", 0)
		earlier.play(20)
		live := r.newGame()
		live.loadMap("q3dm17")
		live.play(30)
		r.stopMatch("final")
		r.expect("final", catalog.StateCancelled, catalog.EndStopped)
		live.play(1)

		live.connect(func(h *mvdv1.Hello) { h.PendingRunIds = []string{earlier.run} })
		earlier.backfill()
		r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndStopped), [2]int{1, 20}, [2]int{1, 30})
	})
}

func TestAMatchThatContinuesAnotherLastsAcrossRuns(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.lostIn("final")
		r.playing().play(10)
		g := r.playing()
		g.play(20)
		r.stopMatch("final")
		g.quit()
		if m := r.expect("final-2", catalog.StateStored, catalog.EndStopped); len(m.Recordings) != 2 || m.Recordings[1].Frames != 20 {
			r.t.Errorf("its recordings are %+v", m.Recordings)
		}
	})
}

func TestTheConsoleTakesOverFromAMatchThatContinuesAnother(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(20)
		g.cut()
		g.play(20)
		g.start(console, "cup")
		g.play(20)
		wait(2 * r.config.Grace)
		g.trickle()
		g.quit()
		r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndTakenOver), [2]int{21, 40})
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndServerQuit), [2]int{41, 60})
	})
}
