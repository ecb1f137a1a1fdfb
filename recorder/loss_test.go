package recorder_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

// hideMatches makes every read of a match fail until show is called.
func (r *rig) hideMatches() (show func()) {
	synctest.Wait() // so that the service is not writing
	db := must(sql.Open("sqlite", filepath.Join(r.dir, "catalog.db")))(r.t)
	must(db.ExecContext(r.t.Context(), `ALTER TABLE matches RENAME TO hidden`))(r.t)
	return func() {
		synctest.Wait()
		must(db.ExecContext(r.t.Context(), `ALTER TABLE hidden RENAME TO matches`))(r.t)
		must(0, db.Close())(r.t)
	}
}

func TestNoBacklogIsTakenBeforeTheStartsAreKnown(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(20)
		g.cut()
		r.order("final", 0)
		g.play(600)
		r.stopMatch("final")
		g.play(1)

		show := r.hideMatches()
		g.connect()
		g.pause(2 * time.Second)
		show()
		g.cut()
		g.connect()
		g.pause(time.Second)
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{21, 620})
	})
}

func TestNoFrameIsGivenUpWhileAStartCannotBeRead(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(20)
		g.link.delay.Store(int64(time.Second)) // so that the stream hears of the start late
		wait(time.Second)
		r.order("final", 0)
		show := r.hideMatches()
		g.link.delay.Store(0)
		g.play(600)
		show()
		g.cut()
		g.connect()
		r.stopMatch("final")
		g.pause(time.Second)
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{21, 620})
	})
}

func TestASlowAdmissionDoesNotMoveTheStop(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.mirror = r.store
		r.restart()
		g := r.playing()
		r.order("final", 0)
		g.play(20)
		g.cut()
		g.play(100)
		r.stopMatch("final")
		g.play(20)
		r.restart()
		r.store.delay.Store(int64(3 * time.Second))
		g.connect()
		wait(20 * time.Second)
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, 120})
	})
}

func TestAMatchWhoseFramesWereAllDroppedFails(t *testing.T) {
	for name, play := range map[string]func(*game){
		"a bot's": func(g *game) {
			g.rig.order("cup", 0)
			g.drop(50)
			g.rig.stopMatch("cup")
			g.drop(1)
			g.play(1)
		},
		"the console's": func(g *game) {
			g.start(console, "cup")
			g.drop(50)
			g.stop()
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.playing()
				g.play(5)
				play(g)
				if m := r.expect("cup", catalog.StateFailed, catalog.EndStopped); m.Labels["lost-recordings"] != "1" {
					r.t.Errorf("its labels are %v", m.Labels)
				}
			})
		})
	}
}

func TestAMapWhoseFramesWereAllDroppedIsDeclared(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(10)
		g.loadMap("q3dm17")
		g.drop(50)
		g.loadMap("q3dm7")
		g.play(10)
		r.stopMatch("final")
		g.quit()
		m := r.expect("final", catalog.StateStored, catalog.EndStopped)
		if r.expectWhole(m, [2]int{1, 10}, [2]int{61, 70}); m.Labels["lost-recordings"] != "2" || m.Recordings[1].Number != 3 {
			r.t.Errorf("it is %+v", m)
		}
	})
}

func TestAClientWithNoClock(t *testing.T) {
	for name, strip := range map[string]func(*mvdv1.StreamFramesRequest){
		"only capture times": func(request *mvdv1.StreamFramesRequest) { request.ClockUs = 0 },
		"no times": func(request *mvdv1.StreamFramesRequest) {
			request.ClockUs = 0
			for _, e := range request.GetEntries() {
				e.CapturedUs = 0
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.newGame()
				g.alter = strip
				g.connect()
				g.loadMap("q3dm6")
				g.play(5)
				r.order("calm", 0)
				g.play(20)
				r.stopMatch("calm")
				g.play(5)
				r.expectWhole(r.expect("calm", catalog.StateStored, catalog.EndStopped), [2]int{6, 25})

				r.order("rough", 0)
				g.play(20)
				g.cut()
				g.play(20)
				r.stopMatch("rough")
				g.play(20)
				r.restart()
				g.trickle()
				f := r.file(r.expect("rough", catalog.StateStored, catalog.EndStopped), 0)
				if len(f.gaps) != 1 || f.gaps[0].Cause != demo.GapServerLost {
					r.t.Errorf("it has %d of 40 frames, and gaps %+v", len(f.ticks), f.gaps)
				}
			})
		})
	}
}

func TestAHoldPreventsDiscarding(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		ctx, g := r.t.Context(), r.playing()
		r.order("disputed", 0)
		g.play(10)
		must(r.Update(ctx, "disputed", recorder.Edit{Hold: new(true)}))(r.t)
		if _, err := r.Stop(ctx, "disputed", true); !errors.Is(err, catalog.ErrHeld) {
			r.t.Errorf("discarding a held match: %v", err)
		}
		r.stopMatch("disputed")
		g.quit()
		r.expectWhole(r.expect("disputed", catalog.StateStored, catalog.EndStopped), [2]int{1, 10})
	})
}
