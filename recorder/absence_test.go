package recorder_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder"
)

// expectParts checks that these matches name each other, in the catalog and in their manifests.
func (r *rig) expectParts(ids ...string) {
	r.t.Helper()
	wait(time.Second)
	for _, id := range ids {
		m := r.match(id)
		written := must(match.ParseManifest(must(os.ReadFile(filepath.Join(r.dir, "store", m.ManifestKey())))(r.t)))(r.t)
		var named []string
		for _, part := range written.Parts {
			named = append(named, part.ID)
		}
		if !slices.Equal(named, ids) || !slices.Equal(m.Parts, written.Parts) {
			r.t.Errorf("%q names %v, and its manifest %v, want %q", id, m.Parts, named, ids)
		}
	}
}

func TestALinkThatIsDownPastTheWaitLimitLosesNothing(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.WaitLimit, c.Grace = 10*time.Second, 2*time.Second }, func(r *rig) {
		g := r.playing()
		g.play(20)
		g.cut()
		r.order("final", 0)
		g.play(600)
		r.expect("final", catalog.StateCancelled, catalog.EndWaitLimit)
		r.stopMatch("final")
		g.play(5)
		g.trickle()
		r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndStopped), [2]int{21, 620})
		r.expectParts("final", "final-2")
		r.expectReport("mvd_cut_short_total", 1, "match=final server=s1 reason=wait_limit")
	})
}

func TestALinkThatIsDownBetweenMapsPastTheIdleLimitLosesNothing(t *testing.T) {
	withRig(t, shortIdle, func(r *rig) {
		g := r.playing()
		r.order("bo3", 0)
		g.play(20)
		g.endMap()
		wait(time.Second)
		g.cut()
		g.loadMap("two")
		g.play(800)
		r.stopMatch("bo3")
		g.play(5)
		g.trickle()
		r.expectWhole(r.expect("bo3", catalog.StateStored, catalog.EndIdleLimit), [2]int{1, 20})
		r.expectWhole(r.expect("bo3-2", catalog.StateStored, catalog.EndStopped), [2]int{21, 820})
		r.expectParts("bo3", "bo3-2")
	})
}

func TestAContinuationHasThePreRoll(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.WaitLimit = 5 * time.Second }, func(r *rig) {
		g := r.playing()
		g.play(200)
		g.cut()
		r.order("final", time.Second)
		g.play(200)
		r.stopMatch("final")
		g.play(1)
		g.trickle()
		r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndStopped), [2]int{151, 400})
	})
}

func TestPlayersWhoComeAfterTheIdleLimitAreRecorded(t *testing.T) {
	for name, steps := range map[string]struct{ start, stop func(*game) }{
		"a bot's":       {func(g *game) { g.rig.order("final", 0) }, func(g *game) { g.rig.stopMatch("final") }},
		"the console's": {func(g *game) { g.start(console, "final") }, (*game).stop},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, shortIdle, func(r *rig) {
				g := r.playing()
				g.humans = 0
				steps.start(g)
				g.play(300)
				r.expect("final", catalog.StateStored, catalog.EndIdleLimit)
				r.restart()
				g.resume()
				g.play(100)
				g.humans = 2
				g.play(50)
				steps.stop(g)
				g.play(10)
				r.expectWhole(r.expect("final-2", catalog.StateStored, catalog.EndStopped), [2]int{401, 450})
				r.expectParts("final", "final-2")
			})
		})
	}
}

func TestTheLengthLimitCutsByCaptureTime(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.LengthLimit, c.Grace = 20*time.Second, 2*time.Second }, func(r *rig) {
		g := r.playing()
		r.order("endless", 0)
		g.play(100)
		g.cut()
		g.play(500)
		r.stopMatch("endless")
		g.trickle()
		r.expectWhole(r.expect("endless-2", catalog.StateStored, catalog.EndLengthLimit), [2]int{101, 400})
	})
}

func TestABotsClaimGoesOnAfterTheConsolesMatch(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.lostIn("final")
		g.trickle()
		g.start(console, "cup")
		g.play(10)
		g.stop()
		g.play(10)
		r.stopMatch("final")
		g.play(1)
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndStopped), [2]int{41, 50})
		r.expectWhole(r.expect("final-3", catalog.StateStored, catalog.EndStopped), [2]int{51, 60})
		r.expectParts("final", "final-2", "final-3")
	})
}

func TestAHoldCoversEveryPart(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		ctx, g := r.t.Context(), r.lostIn("final")
		must(r.Update(ctx, "final", recorder.Edit{Hold: new(true)}))(r.t)
		r.stopMatch("final")
		g.play(1)
		g.trickle()
		r.expectParts("final", "final-2")
		if err := r.Delete(ctx, "final-2"); !errors.Is(err, catalog.ErrHeld) {
			r.t.Errorf("deleting the ending of a held match: %v", err)
		}
		must(r.Update(ctx, "final-2", recorder.Edit{Hold: new(false), RemoveLabels: []string{"continues"}}))(r.t)
		if first, ending := r.match("final"), r.match("final-2"); first.Hold || ending.Labels["continues"] != "final" {
			r.t.Errorf("after an edit of the ending they are %+v and %+v", first, ending)
		}
	})
}

func TestRetentionKeepsAllPartsWhileItKeepsOne(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		ctx, g := r.t.Context(), r.lostIn("final")
		g.trickle()
		r.stopMatch("final")
		g.quit()
		wait(2 * time.Hour)
		rules := archive.Rules{{Age: time.Hour}, {Label: "keep", Age: archive.Forever}}
		expire := func(edit recorder.Edit) []string {
			must(r.Update(ctx, "final", edit))(r.t)
			ids, _, err := (&archive.Archive{Catalog: r.catalog, Store: r.store, Log: r.logger(), Rules: rules}).Expire(ctx, false)
			return must(ids, err)(r.t)
		}
		if ids := expire(recorder.Edit{Labels: map[string]string{"keep": "yes"}}); ids != nil {
			r.t.Errorf("it deleted %q", ids)
		}
		if ids := expire(recorder.Edit{RemoveLabels: []string{"keep"}}); len(ids) != 2 {
			r.t.Errorf("without the label it deleted %q", ids)
		}
	})
}

func TestALossIsNotALabelToEdit(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		ctx, label := r.t.Context(), map[string]string{"lost-recordings": "7"}
		must(r.Start(ctx, recorder.Order{ServerID: "s1", MatchID: "copy", Labels: label}))(r.t)
		r.stopMatch("copy")
		if m := r.expect("copy", catalog.StateCancelled, catalog.EndStopped); len(m.Labels) > 0 || len(m.Lost) > 0 {
			r.t.Errorf("a start with the label gives %+v", m)
		}

		g := r.playing()
		g.start(console, "cup")
		g.drop(50)
		g.stop()
		must(r.Update(ctx, "cup", recorder.Edit{RemoveLabels: []string{"lost-recordings"}}))(r.t)
		must(r.Update(ctx, "cup", recorder.Edit{Labels: label}))(r.t)
		if m := r.expect("cup", catalog.StateFailed, catalog.EndStopped); m.Labels["lost-recordings"] != "1" || !slices.Equal(m.Lost, []int{1}) {
			r.t.Errorf("after edits it is %+v", m)
		}
	})
}

func TestNothingIsAcknowledgedIntoARemovedSpool(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(40)
		g.pause(time.Second)
		must(0, os.RemoveAll(filepath.Join(r.dir, "spool")))(r.t)
		g.play(40)
		for range 2 {
			if err := g.result(); !errors.Is(err, recorder.ErrUnavailable) || !strings.Contains(err.Error(), "has been removed") || len(g.kept) != 40 {
				r.t.Fatalf("the stream ended with %v, and the client has %d of 40 frames", err, len(g.kept))
			}
			g.connect()
		}
		r.restart()
		g.resume()
		g.stop()
		m := r.expect("cup", catalog.StateStored, catalog.EndStopped)
		if !slices.Equal(m.Lost, []int{1}) || !slices.Equal(r.file(m, 0).ticks, span(41, 80)) {
			r.t.Errorf("it is %+v", m)
		}
	})
}

func TestAnAbsentServerNamesTheMatchThatWaitsForIt(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.WaitLimit, c.LengthLimit = 10*time.Second, 2*time.Minute }, func(r *rig) {
		expectNamed := func(when, id string) {
			if s := must(r.Servers(r.t.Context()))(r.t)[0]; s.Connected() || s.MatchID != id {
				r.t.Errorf("%s the server is %+v, and should name %q", when, s, id)
			}
		}
		g := r.playing()
		g.play(20)
		g.cut()
		r.order("final", 0)
		expectNamed("after the start", "final")
		wait(time.Minute)
		if !r.match("final").Lapsed() {
			r.t.Fatal("the match should have passed the wait limit")
		}
		expectNamed("while the claim is open", "final")
		r.stopMatch("final")
		expectNamed("after the stop", "")
		r.order("forgotten", 0)
		wait(3 * time.Minute)
		expectNamed("after the length limit", "")
	})
}
