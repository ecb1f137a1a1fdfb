package recorder_test

import (
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

// storedTicks returns the frames of every match, in order.
func (r *rig) storedTicks() (ticks []int) {
	for _, m := range r.all() {
		for i := range m.Recordings {
			ticks = append(ticks, r.file(m, i).ticks...)
		}
	}
	slices.Sort(ticks)
	return ticks
}

func (r *rig) expectStored(want []int) {
	r.t.Helper()
	if got := r.storedTicks(); !slices.Equal(got, want) {
		r.t.Errorf("the matches have the frames %v, want %v", got, want)
	}
}

func TestAutomaticRecordingGoesOn(t *testing.T) {
	for name, interrupt := range map[string]func(*rig, *game){
		"after a bot's match": func(r *rig, g *game) {
			r.order("final", 0)
			g.play(10)
			g.stop() // it ends neither
			r.stopMatch("final")
		},
		"after the console's": func(_ *rig, g *game) {
			g.start(console, "cup")
			g.play(10)
			g.stop()
		},
		"after a StopMatch":      func(r *rig, _ *game) { r.stopMatch("auto") },
		"after the length limit": func(_ *rig, g *game) { g.play(500) },
		"after a bot's match that began before the map": func(r *rig, g *game) {
			r.order("final", 0)
			g.loadMap("q3dm17")
			g.start(automatic, "")
			g.play(10)
			r.restart()
			g.resume()
			r.stopMatch("final")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(c *recorder.Config) { c.LengthLimit = 20 * time.Second }, func(r *rig) {
				g := r.playing()
				g.start(automatic, "auto")
				g.play(10)
				interrupt(r, g)
				g.play(10)
				g.quit()
				r.expectStored(span(1, g.ticks))
			})
		})
	}
}

func TestAutomaticRecordingStaysOff(t *testing.T) {
	withdraw := &mvdv1.Start{Kind: automatic, Withdraw: true}
	for name, switchOff := range map[string]func(*rig, *game){
		"after sv_mvdstop": func(_ *rig, g *game) { g.stop() },
		"after sv_mvdauto 0": func(r *rig, g *game) {
			g.add(&mvdv1.Entry{Body: &mvdv1.Entry_Start{Start: withdraw}})
			r.expect("auto", catalog.StateRecording, "")
			r.stopMatch("auto")
		},
		"on the next map": func(_ *rig, g *game) { g.loadMap("q3dm17") },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.playing()
				g.start(automatic, "auto")
				g.play(10)
				switchOff(r, g)
				g.play(40)
				r.restart()
				g.resume()
				g.play(10)
				g.quit()
				r.expectStored(span(1, 10))
			})
		})
	}
}

func TestADiscardDropsOnlyWhatWasPlayedUntilThen(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(automatic, "auto")
		g.play(10)
		must(r.Stop(r.t.Context(), "auto", true))(r.t)
		g.play(10)
		g.quit()
		r.expectStored(span(11, 20))
	})
}

func TestPreRollThatReachesPastAnotherMatchsBeginningHasNoGap(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(40)
		g.start(automatic, "")
		g.play(40)
		r.order("final", 10*time.Second)
		g.play(20)
		r.stopMatch("final")
		g.quit()
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{41, 100})
	})
}

func TestABotsPreRollDoesNotSwallowAnEarlierStartThatArrivesLate(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(40)
		g.cut()
		g.start(console, "earlier")
		g.play(20)
		r.order("final", 10*time.Second)
		g.play(20)
		backlog := g.kept
		g.kept = nil
		g.connect()
		g.kept = backlog
		for _, e := range backlog {
			if e.GetStart() != nil {
				wait(1500 * time.Millisecond) // the session writes the bot's pre-roll meanwhile
			}
			g.send(e)
		}
		must(r.Stop(r.t.Context(), "final", true))(r.t)
		g.quit()
		r.expectWhole(r.expect("earlier", catalog.StateStored, catalog.EndTakenOver), [2]int{41, 60})
	})
}
