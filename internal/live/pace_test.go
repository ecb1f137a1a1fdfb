package live

import (
	"testing"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
)

// The rig syncs once a second. After the first sync, the feed must not wait for another.
func TestWithNoDelayEachFrameComesAtOnce(t *testing.T) {
	onOneNode(t, func(t *testing.T, r *rig) {
		w := r.watch(access.View{})
		for _, name := range []string{"first", "second"} {
			r.begin(name)
			r.play(20 * time.Second) // past a keyframe
			r.finish()
		}
		r.end(catalog.StateStored)
		r.wantAll(w, 0, 0, 3*time.Second)
		for i, frame := range w.frames {
			if inMap := frame % (20 * fps); inMap > 4*fps && inMap < 20*fps-1 && w.arrived[i].Sub(r.captured[frame]) > tick/2 {
				t.Fatalf("frame %d took %v", frame, w.arrived[i].Sub(r.captured[frame]))
			}
		}
	})
}
