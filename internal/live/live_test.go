package live

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/testbed/toygame"
)

func onOneNodeAndInACluster(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, cluster := range map[string]bool{"one node": false, "cluster": true} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newRig(t, cluster)) }) })
	}
}

func onOneNode(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, false)) })
}

// The first recording moves from the spool to the store while viewers watch it, during a pause in which every
// keyframe has the same server time. The second recording has moved before viewers reach it.
func TestEveryFrameComesOnceAndLate(t *testing.T) {
	onOneNodeAndInACluster(t, func(t *testing.T, r *rig) {
		early := r.watch(late)
		r.begin("first")
		r.play(10 * time.Second)
		r.frozen = true
		r.play(60 * time.Second)
		r.frozen = false
		r.play(40 * time.Second)
		time.Sleep(frameTime / 2)
		joiner := r.watch(late)
		r.play(20 * time.Second)
		r.finish()
		r.begin("second")
		r.play(10 * time.Second)
		r.finish()
		r.end(catalog.StateStored)

		r.wantAll(early, 0, delay, delay+3*time.Second)
		r.wantAll(joiner, 20*fps, delay, delay+3*time.Second)
		if want := []string{"first", "second"}; !slices.Equal(early.maps, want) || !slices.Equal(joiner.maps, want) {
			t.Errorf("the maps were %q and %q", early.maps, joiner.maps)
		}
		if after := early.ended.Sub(r.match.EndTime); after < delay {
			t.Errorf("the end of the match was given away after %v", after)
		}
	})
}

func TestOnlyStaffGetPrivateText(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		public, staff := r.watch(late), r.watch(access.View{})
		r.begin("first")
		r.play(5 * time.Second)
		time.Sleep(delay - 2*time.Second)
		joiner := r.watch(late)
		r.finish()
		r.end(catalog.StateStored)
		r.wantAll(staff, 0, 0, 3*time.Second)
		for _, w := range []*watcher{public, joiner, staff} {
			<-w.done
			for text, want := range map[string]bool{toygame.Chat: true, "Sarge": true, toygame.TeamChat: w == staff, "PRIVATEGUID": w == staff} {
				if strings.Contains(w.text.String(), text) != want {
					t.Errorf("%q is there: %t, for staff: %t", text, !want, w == staff)
				}
			}
		}
	})
}

func TestANewFeedBeginsAtTheDelayAfterWarmingUp(t *testing.T) {
	onOneNodeAndInACluster(t, func(t *testing.T, r *rig) {
		r.begin("first")
		r.play(5 * time.Second)
		r.finish()
		r.begin("second")
		r.play(delay + 40*time.Second)
		w := r.watch(late)
		synctest.Wait() // a recording that moves to the store during the warm-up makes the feed begin elsewhere
		r.finish()
		r.end(catalog.StateStored)
		r.wantAll(w, 45*fps-1, delay, delay+3*time.Second)
		if !slices.Equal(w.maps, []string{"second"}) || !strings.Contains(w.text.String(), "after 400 ") {
			t.Errorf("the maps were %q, and it began with %.900s", w.maps, w.text.String())
		}
	})
}

// In a cluster, frames captured before a viewer came can arrive after its opening.
func TestWithNoDelayNoFrameIsSkipped(t *testing.T) {
	onOneNodeAndInACluster(t, func(_ *testing.T, r *rig) {
		r.begin("first")
		r.play(15 * time.Second)
		w := r.watch(access.View{})
		r.play(15 * time.Second)
		r.finish()
		r.end(catalog.StateStored)
		<-w.done
		r.wantAll(w, w.frames[0], 0, 15*time.Second)
	})
}

func TestViewersShareFewRequestsAndRideOutTheStore(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, true)
		r.begin("first")
		viewers := []*watcher{r.watch(late), r.watch(late), r.watch(late)}
		r.play(delay + 10*time.Second)
		r.reads.requests.Store(0)
		r.play(time.Minute)
		if n := r.reads.requests.Load(); n > 14 {
			t.Errorf("a minute of six segments took %d requests", n)
		}
		r.reads.down.Store(true)
		r.play(20 * time.Second)
		r.reads.down.Store(false)
		r.finish()
		r.end(catalog.StateStored)
		for _, w := range viewers {
			r.wantAll(w, 0, delay, delay+25*time.Second)
		}
	})
}

func TestARecordingLeftOpenIsGivenUpForTheNext(t *testing.T) {
	onOneNode(t, func(_ *testing.T, r *rig) {
		w := r.watch(late)
		r.begin("crashed")
		r.play(3 * time.Second)
		r.begin("second")
		r.play(10 * time.Second)
		r.finish()
		r.end(catalog.StateStored)
		r.wantAll(w, 0, delay, delay+overtaken+time.Second)
	})
}

func TestADiscardedMatchIsShownNoFurther(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		w := r.watch(late)
		r.begin("first")
		r.play(10 * time.Second)
		r.end(catalog.StateCancelled)
		if <-w.done; w.err != nil || len(w.frames) > 0 {
			t.Errorf("got %d frames: %v", len(w.frames), w.err)
		}
	})
}

func TestAStuckViewerIsDroppedAndHoldsNothing(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		keen, stuck := r.watch(late), must(r.Join(r.match.Key, late, notes))
		defer stuck.Leave()
		r.begin("first")
		r.play(30 * time.Second)
		r.finish()
		r.end(catalog.StateStored)
		err := Watch(t.Context(), stuck, []note{}, func([]note) error {
			<-stuck.Dropped()
			synctest.Wait()
			if n := len(stuck.queue); n > 0 {
				t.Errorf("it still holds %d batches", n)
			}
			return nil
		})
		if !errors.Is(err, ErrSlow) {
			t.Errorf("got %v", err)
		}
		r.wantAll(keen, 0, delay, delay+time.Second)
	})
}

func TestFeedsAreLimitedAndEndWhenUnwatched(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		first, second := must(r.Join("a", late, notes)), must(r.Join("b", late, notes))
		defer second.Leave()
		first.Leave()
		if _, err := r.Join("c", late, notes); !errors.Is(err, ErrFull) {
			t.Errorf("a third feed: %v", err)
		}
		must(r.Join("c", access.View{}, notes)).Leave()
		time.Sleep(linger + time.Second)
		must(r.Join("c", late, notes)).Leave()
		if _, err := r.Join("a", late, notes); !errors.Is(err, ErrFull) {
			t.Errorf("a feed with a viewer has ended: %v", err)
		}
	})
}

func TestOneMatchCannotTakeAllThePlacesForOtherDelays(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		r.maxMatches = 100
		delayed := func(n int) access.View { return access.View{Delay: delay + time.Duration(n)*time.Second, Public: true} }
		for n := 1; n <= 3*maxDelays; n++ { // a caster tries them out
			must(r.Join("a", delayed(n), notes)).Leave()
		}
		for n := 1; n <= maxDelays; n++ {
			defer must(r.Join("a", delayed(n), notes)).Leave()
		}
		if _, err := r.Join("a", delayed(maxDelays+1), notes); !errors.Is(err, ErrFull) {
			t.Errorf("one delay more: %v", err)
		}
		must(r.Join("a", delayed(1), notes)).Leave()
		must(r.Join("a", late, notes)).Leave()
		must(r.Join("a", access.View{}, notes)).Leave()
		must(r.Join("b", delayed(maxDelays+1), notes)).Leave()
	})
}

func TestUnwatchedFeedsEndOnDemand(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		staying := r.watch(late)
		must(r.Join(r.match.Key, access.View{}, notes)).Leave()
		r.begin("first")
		r.play(5 * time.Second)
		r.EndUnwatched()
		r.Hub.mu.Lock()
		if len(r.feeds) != 1 {
			t.Errorf("%d feeds run for one viewer", len(r.feeds))
		}
		r.Hub.mu.Unlock()
		r.finish()
		r.end(catalog.StateStored)
		r.wantAll(staying, 0, delay, delay+3*time.Second)
	})
}
