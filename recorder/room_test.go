package recorder_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

func oneMatch(c *recorder.Config) { c.MaxMatches = 1 }

// refusedStart returns a game that has played 60 frames of "cup", for which there was no room.
func (r *rig) refusedStart(kind mvdv1.StartKind) *game {
	must(r.Start(r.t.Context(), recorder.Order{ServerID: "s2", MatchID: "other"}))(r.t)
	g := r.playing()
	g.start(kind, "cup")
	g.play(60)
	if err := g.result(); !errors.Is(err, recorder.ErrFull) || len(g.kept) != 61 {
		r.t.Fatalf("the stream ended with %v, and the client has %d entries", err, len(g.kept))
	}
	return g
}

func TestAStartWaitsForRoomAndIsRecordedFromItsBeginning(t *testing.T) {
	for _, kind := range []mvdv1.StartKind{console, automatic, exact} {
		t.Run(kind.String(), func(t *testing.T) {
			withRig(t, oneMatch, func(r *rig) {
				g := r.refusedStart(kind)
				for range 30 { // for longer than the grace time
					g.play(100)
					g.resume()
				}
				r.expectReport("mvd_refusals_total", 31, `"refused a start" server=s1`)
				r.stopMatch("other")
				g.resume()
				g.quit()
				r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndServerQuit), [2]int{1, 3060})
			})
		})
	}
}

func TestAStartThatWaitsDoesNotHoldUpItsServersNextMatch(t *testing.T) {
	withRig(t, oneMatch, func(r *rig) {
		g := r.refusedStart(automatic)
		r.stopMatch("other")
		r.order("final", 0)
		g.play(10)
		g.resume()
		r.expectWhole(r.expect("cup", catalog.StateStored, catalog.EndTakenOver), [2]int{1, 60})
		r.expect("final", catalog.StateRecording, "")
	})
}

func TestAStartThatNeverGotRoomShowsAsALoss(t *testing.T) {
	withRig(t, oneMatch, func(r *rig) {
		g := r.refusedStart(console)
		wait(r.config.Grace + 5*time.Second)
		if m := r.expect("cup", catalog.StateFailed, catalog.EndServerLost); !slices.Equal(m.Lost, []int{1}) {
			r.t.Errorf("it is %+v", m)
		}
		r.expectReport("mvd_gaps_total", 1, `"frames were lost" match=cup`)

		g.resume()
		g.quit()
		r.expectWhole(r.expect("cup-2", catalog.StateStored, catalog.EndServerQuit), [2]int{1, 60})
		r.expectParts("cup", "cup-2")
	})
}
