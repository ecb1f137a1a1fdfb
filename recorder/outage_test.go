package recorder_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
)

func TestBreaksLeaveTheBytesOfAnUnbrokenRun(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		seed := rand.Uint64()
		r.t.Logf("seed %d", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		record := func(id string, disturb func(*game)) *catalog.Match {
			g := r.playing()
			g.start(exact, id)
			for g.ticks < 1200 {
				g.play(10)
				if g.ticks == 500 {
					g.loadMap("q3dm17")
				}
				disturb(g)
			}
			if g.link == nil {
				g.connect()
			}
			g.quit()
			return r.expect(id, catalog.StateStored, catalog.EndServerQuit)
		}
		calm := record("calm", func(*game) {})
		rough := record("rough", func(g *game) {
			switch n := random.IntN(12); {
			case g.link == nil && n < 6:
				g.connect()
			case g.link != nil && n < 4:
				g.cut()
			case g.link == nil && n == 11:
				r.restart()
			}
		})
		r.expectWhole(rough, [2]int{1, 500}, [2]int{501, 1200})
		for i := range 2 {
			if !bytes.Equal(r.file(calm, i).frameBytes, r.file(rough, i).frameBytes) {
				r.t.Errorf("recording %d differs", i+1)
			}
		}
	})
}

func TestDroppedFramesAreDeclared(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(20)
		g.drop(40)
		g.start(automatic, "") // refused, but this entry carries the count of dropped frames
		g.pause(time.Second)
		g.cut()
		r.restart()
		g.connect()
		g.play(20)
		g.drop(5)
		g.stop()
		f := r.file(r.expect("cup", catalog.StateStored, catalog.EndStopped), 0)
		if !slices.Equal(f.ticks, append(span(1, 20), span(61, 80)...)) || len(f.gaps) != 2 {
			r.t.Fatalf("frames %v, gaps %+v", f.ticks, f.gaps)
		}
		if a, b := f.gaps[0], f.gaps[1]; a.Frame != 20 || a.Lost != 40 || a.Cause != demo.GapDropped || a.Duration < 40*tick || b.Frame != 40 || b.Lost != 5 {
			r.t.Errorf("gaps %+v", f.gaps)
		}
	})
}

func TestAStreamThatBeginsTooLateLeavesAGapAndTheRightConfigstrings(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(20)
		g.cut()
		g.humans = 1
		g.play(15)
		g.forget(g.last())
		g.connect()
		g.play(2)
		g.stop()
		f := r.file(r.expect("cup", catalog.StateStored, catalog.EndStopped), 0)
		if len(f.gaps) != 1 || f.gaps[0].Lost != 15 || len(f.ticks) != 22 {
			r.t.Errorf("frames %v, gaps %+v", f.ticks, f.gaps)
		}
		if score, left := f.table.Get(demo.ConfigRedScore), f.table.Get(demo.ConfigPlayers+1); string(score) != "30" || len(left) > 0 {
			r.t.Errorf("after the gap the score is %q, and the player who left is %q", score, left)
		}
	})
}

func TestAServerThatNeverReturnsKeepsWhatWasAcknowledged(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(100)
		g.cut()
		r.stop()
		wait(time.Hour) // the service's own absence uses up no grace time
		r.start()
		wait(r.config.Grace - 5*time.Second)
		r.expect("final", catalog.StateRecording, "")
		wait(10 * time.Second)
		f := r.file(r.expect("final", catalog.StateStored, catalog.EndServerLost), 0)
		if len(f.ticks) != 100 || len(f.gaps) != 1 || f.gaps[0].Cause != demo.GapServerLost {
			r.t.Errorf("%d frames, gaps %+v", len(f.ticks), f.gaps)
		}
		r.stopMatch("final")
	})
}

func TestASilentStreamKeepsAStopWaitingOnlyForTheGraceTime(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(10)
		wait(2 * r.config.Grace)
		r.expect("final", catalog.StateRecording, "")
		r.stopMatch("final")
		wait(r.config.Grace + 2*time.Second)
		if f := r.file(r.expect("final", catalog.StateStored, catalog.EndStopped), 0); len(f.gaps) != 1 {
			r.t.Errorf("gaps %+v", f.gaps)
		}
	})
}

func TestFramesForAFinalMatchContinueIt(t *testing.T) {
	for _, stopped := range []string{"before the return", "after the return"} {
		t.Run(stopped, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				g := r.playing()
				r.order("final", 0)
				g.play(20)
				g.cut()
				g.play(20)
				wait(2 * r.config.Grace)
				r.expect("final", catalog.StateStored, catalog.EndServerLost)
				if stopped == "after the return" {
					g.connect()
				}
				g.play(20)
				r.stopMatch("final")
				g.play(20)
				if stopped == "before the return" {
					g.connect()
				}
				next := r.expect("final-2", catalog.StateStored, catalog.EndStopped)
				r.expectWhole(next, [2]int{21, 60})
				if next.Labels["continues"] != "final" {
					r.t.Errorf("its labels are %v", next.Labels)
				}
			})
		})
	}
}

func TestANewRunContinuesALostMatch(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("final", 0)
		g.play(20)
		g.cut()
		wait(2 * r.config.Grace)
		again := r.playing()
		again.play(20)
		r.order("next", 0)
		again.play(1)
		r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndTakenOver), [2]int{1, 20})
	})
}

func TestFinalizingOutlastsTheStoreAndARestart(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.store.down.Store(true)
		g := r.playing()
		g.start(console, "cup")
		g.play(200)
		g.quit()
		wait(time.Minute)
		if m := r.expect("cup", catalog.StateFinalizing, catalog.EndServerQuit); !strings.Contains(m.LastError, "unavailable") {
			r.t.Errorf("its last error is %q", m.LastError)
		}
		r.store.forgetful.Store(true)
		r.store.down.Store(false)
		r.restart()
		wait(time.Minute)
		if r.expect("cup", catalog.StateFinalizing, catalog.EndServerQuit); len(r.segments()) == 0 {
			r.t.Fatal("the spool was cleared before the store had answered")
		}
		r.store.forgetful.Store(false)
		wait(time.Minute)
		m := r.expect("cup", catalog.StateStored, catalog.EndServerQuit)
		if r.expectWhole(m, [2]int{1, 200}); m.LastError != "" {
			r.t.Errorf("its last error is still %q", m.LastError)
		}
	})
}

func TestAFileNeverReplacesAnother(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(10)
		key := r.match("cup").FileKey(1)
		must(0, r.store.Put(r.t.Context(), key, strings.NewReader("other"), 5))(r.t)
		g.stop()
		if m := r.expect("cup", catalog.StateFinalizing, catalog.EndStopped); !strings.Contains(m.LastError, key) {
			r.t.Errorf("its last error is %q", m.LastError)
		}
		must(0, r.store.Delete(r.t.Context(), key))(r.t)
		g.pause(20 * time.Second)
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndStopped), [2]int{1, 10})
	})
}

func TestDamageInTheSpoolIsDeclaredAndKept(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(500)
		name := r.segments()[0]
		f := must(os.OpenFile(name, os.O_WRONLY, 0))(r.t)
		must(f.WriteAt([]byte("damage"), must(f.Stat())(r.t).Size()*2/5))(r.t)
		must(0, f.Close())(r.t)
		g.stop()

		stored := r.file(r.expect("cup", catalog.StateStored, catalog.EndStopped), 0)
		if len(stored.gaps) != 1 || stored.gaps[0].Cause != demo.GapDamaged {
			r.t.Fatalf("gaps %+v", stored.gaps)
		}
		if before := stored.gaps[0].Frame; before < 150 || !slices.Equal(stored.ticks, append(span(1, before), span(301, 500)...)) {
			r.t.Errorf("frames %v", stored.ticks)
		}
		if aside := must(filepath.Glob(filepath.Join(r.dir, "spool", "aside", "*", "*.seg")))(r.t); len(aside) != 1 {
			r.t.Errorf("set aside: %v", aside)
		}
		r.expectReport("mvd_gaps_total", 1, `"frames were lost" match=cup server=s1 frames=0 cause=damaged`)
	})
}

func TestDamageToTheLastBlockIsDeclaredThoughTheCatalogIsFurther(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(30)
		g.start(console, "refused")
		g.cut()
		r.stop()
		name := r.segments()[0]
		must(0, os.Truncate(name, must(os.Stat(name))(r.t).Size()-1))(r.t)
		r.start()
		g.connect()
		g.play(10)
		g.stop()
		if f := r.file(r.expect("cup", catalog.StateStored, catalog.EndStopped), 0); len(f.gaps) != 1 || f.gaps[0].Cause != demo.GapDamaged {
			r.t.Errorf("frames %v, gaps %+v", f.ticks, f.gaps)
		}
	})
}

func TestAMatchWithNothingLeftFails(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(30)
		g.cut()
		r.stop()
		must(0, os.Remove(r.segments()[0]))(r.t)
		r.start()
		wait(2 * r.config.Grace)
		if m := r.expect("cup", catalog.StateFailed, catalog.EndServerLost); m.LastError == "" || m.Labels["lost-recordings"] != "1" {
			r.t.Errorf("it is %+v", m)
		}
		r.expectReport("mvd_gaps_total", 1, `"frames were lost" match=cup`)
	})
}
