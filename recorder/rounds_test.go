package recorder_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func TestTheManifestHasTheDecodedDurationOfRoundsAndOvertime(t *testing.T) {
	withRig(t, nil, func(r *rig) {
		g := r.playing()
		r.order("rounds", 0)
		// step moves the server's clock by some ticks, in no time on the wall's.
		step := func(ticks int, change func(*demo.Frame)) {
			g.ticks += ticks
			f, message := g.frame(), &mvdv1.Frame{}
			change(f)
			wire.Changes(message, &g.prev, f)
			g.prev.CopyFrom(f)
			g.add(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: message}})
		}
		intermission := func(f *demo.Frame, value string) {
			f.Configstrings = append(f.Configstrings, demo.Configstring{Index: demo.ConfigIntermission, Value: []byte(value)})
		}
		// A restart leaps over its settling frames, or on some servers sets the clock back.
		for round, leap := range []int{8, -300, 8} {
			g.play(200)
			step(1, func(f *demo.Frame) { intermission(f, "1"); f.Player(0)[msg.PlayerPersistant] = uint32(10 + round) })
			step(leap, func(f *demo.Frame) {
				intermission(f, "")
				f.Commands = []demo.Command{{Target: demo.Everyone, Text: []byte("map_restart\n")}}
			})
		}
		for range 20 { // a timeout before the overtime
			step(0, func(*demo.Frame) {})
		}
		g.play(100)
		r.stopMatch("rounds")
		g.play(1)

		m := r.expect("rounds", catalog.StateStored, catalog.EndStopped)
		listed := must(catalog.ParseManifest(must(os.ReadFile(filepath.Join(r.dir, "store", m.ManifestKey())))(r.t)))(r.t).Recordings
		ticks, forward := r.file(m, 0).ticks, 0
		for i := 1; i < len(ticks); i++ {
			forward += max(ticks[i]-ticks[i-1], 0)
		}
		if len(listed) != 1 || forward != 718 || listed[0].DurationMS != int64(forward)*tick.Milliseconds() || listed[0].Players[0].Score != 12 {
			r.t.Errorf("the frames last %d ticks, and the manifest has %+v", forward, listed)
		}
	})
}
