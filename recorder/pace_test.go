package recorder_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/recorder"
)

// crowd connects game servers that play nothing.
func (r *rig) crowd(n int) (games []*game) {
	for range n {
		g := r.newGame()
		g.server = "idle-" + g.run
		g.connect()
		games = append(games, g)
	}
	return games
}

// batchTime returns what the next acknowledgement allows.
func (g *game) batchTime() time.Duration {
	wait(1100 * time.Millisecond)
	g.link.mu.Lock()
	defer g.link.mu.Unlock()
	return wire.BatchTime(g.link.acks[len(g.link.acks)-1])
}

func TestABusyNodeAsksForFewerMessagesUnlessTheMatchIsWatched(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		g.start(exact, "m")
		g.play(20)
		expect := func(when string, want time.Duration) {
			t.Helper()
			if got := g.batchTime(); got != want {
				t.Errorf("%s, a batch is %v, want %v", when, got, want)
			}
		}
		others := r.crowd(99)
		expect("with 100 streams", 100*time.Millisecond)
		others = append(others, r.crowd(100)...)
		expect("with 200 streams", 200*time.Millisecond)

		follower := must(r.spool.FollowClosely(t.Context(), spool.Key{Match: r.match("m").Key, Number: 1}, time.Now()))(t)
		for err := error(nil); err == nil; {
			_, err = follower.Next()
		}
		expect("with a viewer", 100*time.Millisecond)
		g.play(int(30 * time.Second / tick))
		expect("after the viewer has gone", 200*time.Millisecond)

		for _, other := range others {
			other.cut()
		}
		expect("alone", 100*time.Millisecond)
	})
}

func TestTheMessageRateSetsTheBatch(t *testing.T) {
	for rate, want := range map[int]time.Duration{0: 100 * time.Millisecond, 1: 500 * time.Millisecond, 16: 250 * time.Millisecond} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			withRig(t, func(c *recorder.Config) { c.MessageRate = rate }, func(r *rig) {
				if got := r.crowd(4)[0].batchTime(); got != want {
					t.Errorf("with four streams, a batch is %v, want %v", got, want)
				}
			})
		})
	}
}

func TestALongerBatchDoesNotDelayAcknowledgements(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		r.crowd(340)
		for phase := time.Duration(0); phase < wire.LongestBatch; phase += 130 * time.Millisecond {
			g := r.newGame()
			g.server = fmt.Sprint("busy-", phase.Milliseconds())
			g.connect()
			g.loadMap("q3dm6")
			g.start(exact, "")
			if got := g.batchTime(); got != wire.LongestBatch {
				t.Fatalf("a batch is %v", got)
			}
			wait(phase)

			link, sent := g.link, g.last()
			for n := 1; n <= 100; n++ {
				g.link = nil // so that play only collects
				g.play(1)
				if g.link = link; n%int(wire.LongestBatch/tick) == 0 {
					link.requests <- g.message(g.kept[sent-g.forgotten:]...)
					sent = g.last()
				}
				synctest.Wait()
				g.readAcks()
				if waiting := time.Duration(len(g.kept)) * tick; n > 40 && waiting > 1100*time.Millisecond {
					t.Fatalf("with messages from %v on, %v of play are not acknowledged", phase, waiting)
				}
			}
		}
	})
}
