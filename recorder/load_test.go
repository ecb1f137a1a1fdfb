package recorder_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

// overload keeps the node behind for longer than a burst of starts would.
func (r *rig) overload(resource string) {
	for range 15 {
		r.NoteWaits(resource, 1000, time.Minute)
		wait(time.Second)
	}
}

func TestReadersAreShedBeforeAnyMatch(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.NoteWaits("processor", 1000, 40*time.Millisecond)
		if r.Strained() == nil || r.Behind() != nil {
			r.t.Errorf("near the limit, Strained gives %v and Behind %v", r.Strained(), r.Behind())
		}
		r.NoteWaits("processor", 1000, time.Minute)
		wait(time.Second)
		if r.Behind() == nil || r.Ready(r.t.Context()) != nil {
			r.t.Errorf("past the limit, Behind gives %v and Ready %v", r.Behind(), r.Ready(r.t.Context()))
		}
		r.order("one of a round", 0)
	})
}

func TestANodeThatIsBehindTakesNothingNew(t *testing.T) {
	for _, resource := range []string{"disk", "catalog", "processor"} {
		t.Run(resource, func(t *testing.T) {
			withRig(t, nil, func(r *rig) {
				running := r.playing()
				running.start(console, "running")
				running.play(40)
				running.cut()
				newcomer := r.newGame()
				newcomer.server = "s2"
				newcomer.loadMap("q3dm6")
				newcomer.start(console, "new")
				newcomer.play(20)

				r.overload(resource)
				_, err := r.Start(r.t.Context(), recorder.Order{ServerID: "s3"})
				if !errors.Is(err, recorder.ErrFull) || !strings.Contains(err.Error(), resource) {
					r.t.Errorf("a start gives %v", err)
				}
				newcomer.connect()
				if err := newcomer.result(); !errors.Is(err, recorder.ErrFull) {
					r.t.Errorf("a new stream ends with %v", err)
				}
				r.expectReport("mvd_refusals_total", 2, `"refused a match" server=s3`, `"refused a stream" server=s2`)
				running.connect()
				running.play(10)
				running.quit()
				r.expectWhole(r.expect("running", catalog.StateStored, catalog.EndServerQuit), [2]int{1, 50})

				wait(15 * time.Second)
				newcomer.connect()
				newcomer.quit()
				r.expectWhole(r.expect("new", catalog.StateStored, catalog.EndServerQuit), [2]int{1, 20})
			})
		})
	}
}

func TestAFewLongWaitsRefuseNothing(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		for _, resource := range []string{"disk", "catalog", "processor"} {
			r.NoteWaits(resource, 10, time.Hour)
		}
		if _, err := r.Start(r.t.Context(), recorder.Order{ServerID: "s1"}); err != nil {
			r.t.Error(err)
		}
	})
}

func TestAStreamThatWasGivenUpDisplacesNothing(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(console, "cup")
		g.play(40)

		ctx, cancel := context.WithCancel(r.t.Context())
		cancel()
		hello := &mvdv1.Hello{ServerId: g.server, RunId: g.run, FirstSequence: 1}
		if err := r.Stream(ctx, &mvdv1.StreamFramesRequest{Hello: hello}, &pipe{ctx: ctx}); !errors.Is(err, context.Canceled) {
			r.t.Errorf("it ends with %v", err)
		}
		g.play(10)
		g.quit()
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndServerQuit), [2]int{1, 50})
	})
}

func TestANodeThatIsBehindLetsInTheServerOfAMatch(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.order("final", 0)
		r.overload("processor")
		crashed := r.playing()
		crashed.play(40)
		crashed.cut()

		r.overload("processor")
		restarted := r.playing()
		restarted.play(40)
		r.stopMatch("final")
		restarted.quit()
		if m := r.expect("final", catalog.StateStored, catalog.EndStopped); len(m.Recordings) != 2 {
			r.t.Errorf("it has %d recordings", len(m.Recordings))
		}
	})
}

func TestABurstIsForgottenWhileCommitsAreRare(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.NoteWaits("catalog", 1000, time.Minute)
		for range 6 {
			wait(2 * time.Second)
			r.NoteWaits("catalog", 1, time.Millisecond)
		}
		if _, err := r.Start(r.t.Context(), recorder.Order{ServerID: "s1"}); err != nil {
			r.t.Error(err)
		}
	})
}
