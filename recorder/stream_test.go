package recorder_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

func TestTwoProcessesWithOneIDDoNotTakeTurns(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.order("final", 0)
		older := r.playing()
		older.play(10)
		newer := r.playing()
		newer.ticks = 100
		newer.play(10)
		for range 2 {
			if err := older.result(); !errors.Is(err, recorder.ErrReplaced) {
				r.t.Fatalf("the older stream ended with %v", err)
			}
			older.connect()
		}
		newer.play(10)
		r.stopMatch("final")
		newer.quit()
		m := r.expect("final", catalog.StateStored, catalog.EndStopped)
		if len(m.Recordings) != 2 || m.Recordings[0].Frames != 10 || m.Recordings[1].Frames != 20 {
			r.t.Errorf("its recordings are %+v", m.Recordings)
		}

		older.connect()
		older.quit()
	})
}

func TestBackfillCompletesAnEarlierRun(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.order("final", 0)
		earlier := r.playing()
		earlier.play(30)
		earlier.cut()
		earlier.play(30)

		live := r.newGame()
		live.connect(func(h *mvdv1.Hello) { h.PendingRunIds = []string{earlier.run} })
		live.loadMap("q3dm17")
		live.play(30)
		r.stopMatch("final")
		live.play(1)
		r.expect("final", catalog.StateFinalizing, catalog.EndStopped)

		earlier.connect(func(h *mvdv1.Hello) { h.Backfill = true })
		earlier.quit()
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, 60}, [2]int{1, 30})
		live.quit()
	})
}

func TestABadEntryEndsOnlyItsStreamAndKeepsTheFramesBefore(t *testing.T) {
	frame := func(f *mvdv1.Frame) *mvdv1.Entry { return &mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: f}} }
	for cause, bad := range map[string]func(*game){
		"size":         func(g *game) { g.add(frame(&mvdv1.Frame{Form: mvdv1.FrameForm_FRAME_FORM_WHOLE, Entities: []byte{1}})) },
		"out of order": func(g *game) { g.send(&mvdv1.Entry{Sequence: 99, Body: &mvdv1.Entry_Stop{}}) },
		"no body":      func(g *game) { g.add(&mvdv1.Entry{}) },
		"start kind":   func(g *game) { g.start(9, "x") },
		"sv_fps":       func(g *game) { g.add(&mvdv1.Entry{Body: &mvdv1.Entry_GameState{GameState: &mvdv1.GameState{}}}) },
	} {
		t.Run(cause, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				other := r.newGame()
				other.server = "s2"
				other.connect()
				g := r.playing()
				g.start(exact, "final")
				g.play(10)
				bad(g)
				if err := g.result(); !errors.Is(err, wire.ErrInvalid) || !strings.Contains(err.Error(), cause) {
					r.t.Errorf("the stream ended with %v", err)
				}
				wait(15 * time.Second)
				if f := r.file(r.expect("final", catalog.StateStored, catalog.EndServerLost), 0); len(f.ticks) != 10 {
					r.t.Errorf("it has %d frames", len(f.ticks))
				}
				other.quit()
			})
		})
	}
}

func TestABadHelloIsRefused(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		for cause, spoil := range map[string]func(*mvdv1.Hello){
			"server id":       func(h *mvdv1.Hello) { h.ServerId = "a\nb" },
			"run id":          func(h *mvdv1.Hello) { h.RunId = "short" },
			"sequence number": func(h *mvdv1.Hello) { h.FirstSequence = 0 },
			"base":            func(h *mvdv1.Hello) { h.Base = &mvdv1.Base{} },
		} {
			g := r.newGame()
			g.connect(spoil)
			if err := g.result(); err == nil || !strings.Contains(err.Error(), cause) {
				r.t.Errorf("a bad %s gave %v", cause, err)
			}
		}
	})
}

func TestStoppingSyncsAndAcknowledges(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(7)
		r.stop()
		if err := g.result(); !errors.Is(err, recorder.ErrUnavailable) || len(g.kept) > 0 {
			r.t.Errorf("the stream ended with %v, and %d entries not acknowledged", err, len(g.kept))
		}
	})
}

// The game thread stands still until this acknowledgement comes.
func TestTheEndOfAMapIsAcknowledgedAtOnce(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		for _, what := range []string{"no match", "a bot's match"} {
			g.play(7)
			g.endMap()
			if len(g.kept) > 0 {
				r.t.Fatalf("with %s, %d entries are not acknowledged", what, len(g.kept))
			}
			r.order("final", 0)
			g.loadMap("q3dm17")
		}
	})
}

func TestTheFleetView(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.bots = 1
		g.start(console, "cup")
		g.play(5)
		g.drop(3)
		g.play(2)
		s := must(r.Servers(r.t.Context()))(r.t)[0]
		if !s.Connected() || s.Map != "q3dm6" || s.MatchID != "cup" || s.LostFrames != 3 || s.Backlog == 0 ||
			len(s.Players) != 3 || s.Players[1].Name != "player1" || !s.Players[2].Bot || time.Since(s.LastFrame) > tick {
			r.t.Errorf("while playing it is %+v", s)
		}
		g.cut()
		if s := must(r.Servers(r.t.Context()))(r.t)[0]; s.Connected() || time.Since(s.LastSeen) > tick {
			r.t.Errorf("afterwards it is %+v", s)
		}
	})
}

func TestAPanicEndsOnlyItsSession(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(10)
		g.send(&mvdv1.Entry{Sequence: g.last() + 1, Body: (*mvdv1.Entry_Frame)(nil)}) // no decoder gives this
		if err := g.result(); !errors.Is(err, recorder.ErrUnavailable) {
			r.t.Fatalf("the stream ended with %v", err)
		}
		g.connect()
		g.play(10)
		g.stop()
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndStopped), [2]int{1, 20})
	})
}
