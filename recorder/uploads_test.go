package recorder_test

import (
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/recorder"
)

func TestOnlySoManyRecordingsAreStoredAtOnce(t *testing.T) {
	withRig(t, func(c *recorder.Config) { c.Uploads = 2 }, func(r *rig) {
		r.store.slowFiles.Store(true)
		games := r.crowd(7)
		for _, g := range games {
			g.loadMap("q3dm6")
			g.start(exact, g.server)
			g.play(2)
		}
		for _, g := range games {
			g.stop()
		}
		var most int32
		for range 60 {
			wait(100 * time.Millisecond)
			most = max(most, r.store.filesUnderWay.Load())
		}
		if most != 2 {
			t.Errorf("%d recordings were stored at once, want 2", most)
		}
		for _, g := range games {
			if state := r.match(g.server).State; state != catalog.StateStored {
				t.Errorf("%s is %s", g.server, state)
			}
		}
	})
}
