package recorder_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/recorder"
)

func TestBotMatchHoldsTheFramesBetweenStartAndStop(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		for _, id := range []string{"one", "two", "three"} {
			g.play(20)
			r.order(id, 0)
			g.play(180)
			r.stopMatch(id)
		}
		r.expect("three", catalog.StateFinalizing, catalog.EndStopped)
		g.play(1)
		for i, id := range []string{"one", "two", "three"} {
			r.expectWhole(r.expect(id, catalog.StateStored, catalog.EndStopped), [2]int{200*i + 21, 200*i + 200})
		}
		if left := r.segments(); len(left) > 0 {
			r.t.Errorf("the spool still has %v", left)
		}
	})
}

func TestPreRollBeginsAtAKeyframeAndIsDurableAtOnce(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(700)
		// Ten seconds back is frame 501, and keyframes are at 1, 151, 301, 451 and 601.
		if m := r.order("late", 10*time.Second); m.State != catalog.StateRecording {
			r.t.Fatalf("the start returned a match that is %s", m.State)
		}
		g.cut()
		r.restart()
		r.stopMatch("late")
		wait(2 * r.config.Grace)
		f := r.file(r.expect("late", catalog.StateStored, catalog.EndStopped), 0)
		if first, last := f.ticks[0], f.ticks[len(f.ticks)-1]; first != 451 || last != 700 {
			r.t.Errorf("it has frames %d to %d, want 451 to 700", first, last)
		}
	})
}

func TestPreRollReachesIntoTheMatchBeforeButNotTheMapBefore(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.play(100)
		g.loadMap("q3dm17")
		g.play(20)
		r.order("first", 10*time.Second)
		g.play(200)
		r.stopMatch("first")
		go g.play(10)
		r.order("second", time.Second)
		wait(time.Second)
		r.stopMatch("second")
		g.play(1)
		r.expectWhole(r.expect("first", catalog.StateStored, catalog.EndStopped), [2]int{101, 320})
		r.expectWhole(r.expect("second", catalog.StateStored, catalog.EndStopped), [2]int{251, 330})
	})
}

func TestBotMatchLastsAcrossMapsAndRuns(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		if m := r.order("final", 10*time.Second); m.State != catalog.StatePending {
			r.t.Fatalf("with no server it is %s", m.State)
		}
		g := r.playing()
		g.play(30)
		g.loadMap("q3dm17")
		g.play(30)
		g.gameState("q3dm17", true)
		g.play(30)
		g.quit()

		again := r.playing()
		again.play(30)
		r.stopMatch("final")
		again.pause(time.Second)
		r.expectWhole(r.expect("final", catalog.StateStored, catalog.EndStopped), [2]int{1, 30}, [2]int{31, 60}, [2]int{61, 90}, [2]int{1, 30})
	})
}

func TestStartsAndStopsDuringAnOutageCutByCaptureTime(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("first", 0)
		g.play(50)
		g.cut()
		g.play(50)
		r.stopMatch("first")
		g.play(50)
		r.order("second", 0)
		g.play(50)
		r.stopMatch("second")
		g.play(50)
		r.restart()
		r.expect("first", catalog.StateFinalizing, catalog.EndStopped)
		g.connect()
		r.expectWhole(r.expect("first", catalog.StateStored, catalog.EndStopped), [2]int{1, 100})
		r.expectWhole(r.expect("second", catalog.StateStored, catalog.EndStopped), [2]int{151, 200})
	})
}

func TestRepeatedAndConflictingStarts(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.MaxMatches = 2 }, func(r *rig) {
		start := func(server, id string) (*catalog.Match, error) {
			return r.Start(r.t.Context(), recorder.Order{ServerID: server, MatchID: id})
		}
		for server, id := range map[string]string{"s1": "final", "s2": ""} {
			first := must(start(server, id))(r.t)
			wait(3 * time.Second)
			if again := must(start(server, id))(r.t); again.Key != first.Key {
				r.t.Errorf("repeating %q gave another match", id)
			}
		}
		for _, c := range []struct {
			server, id string
			want       error
			names      string
		}{
			{"s1", "other", recorder.ErrBusy, `"final"`},
			{"s3", "final", catalog.ErrExists, `"s1"`},
			{"s3", "third", recorder.ErrFull, "limit"},
			{"s3", "..", catalog.ErrInvalid, "match id"},
			{"", "x", catalog.ErrInvalid, "server id"},
		} {
			if _, err := start(c.server, c.id); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.names) {
				r.t.Errorf("starting %q on %q: %v, want %v naming %s", c.id, c.server, err, c.want, c.names)
			}
		}
		if _, err := r.Start(r.t.Context(), recorder.Order{ServerID: "s3", PreRoll: new(time.Hour)}); !errors.Is(err, catalog.ErrInvalid) {
			r.t.Errorf("an hour of pre-roll: %v", err)
		}
		r.stopMatch("final")
		r.stopMatch("final")
		r.expect("final", catalog.StateCancelled, catalog.EndStopped)
	})
}

func TestDiscardKeepsOnlyAManifest(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("warmup", 0)
		g.play(20)
		g.loadMap("q3dm17")
		g.play(20)
		must(r.Stop(r.t.Context(), "warmup", true))(r.t)
		g.play(1)
		m := r.expect("warmup", catalog.StateCancelled, catalog.EndDiscarded)
		left := must(os.ReadDir(filepath.Join(r.dir, "store", catalog.Folder(m.Key))))(r.t)
		if len(left) != 1 || len(m.Recordings) > 0 || len(r.segments()) > 0 {
			r.t.Errorf("it left %v, %v and %v", left, m.Recordings, r.segments())
		}
	})
}

func TestUpdatesAreNewManifestsAndAHoldPreventsDeleting(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		ctx, g := r.t.Context(), r.playing()
		g.start(console, "final")
		g.play(10)
		g.stop()
		r.expect("final", catalog.StateStored, catalog.EndStopped)
		if _, err := r.Stop(ctx, "final", true); !errors.Is(err, recorder.ErrEnded) {
			r.t.Errorf("discarding a stored match: %v", err)
		}

		must(r.Update(ctx, "final", recorder.Edit{Labels: map[string]string{"season": "9"}, Hold: new(true)}))(r.t)
		m := r.expect("final", catalog.StateStored, catalog.EndStopped)
		written := must(catalog.ParseManifest(must(os.ReadFile(filepath.Join(r.dir, "store", m.ManifestKey())))(r.t)))(r.t)
		if written.Revision != 2 || !written.Hold || written.Labels["season"] != "9" || written.Recordings[0].Frames != 10 {
			r.t.Errorf("the manifest is %+v", written)
		}
		if err := r.Delete(ctx, "final"); !errors.Is(err, catalog.ErrHeld) {
			r.t.Errorf("deleting a held match: %v", err)
		}

		must(r.Update(ctx, "final", recorder.Edit{Hold: new(false)}))(r.t)
		must(0, r.Delete(ctx, "final"))(r.t)
		wait(time.Second)
		if left := must(filepath.Glob(filepath.Join(r.dir, "store", "matches", "*", "*")))(r.t); len(left) > 0 {
			r.t.Errorf("the store still has %v", left)
		}
	})
}
