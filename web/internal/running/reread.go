package running

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/route"
	"github.com/q3mvd/mvd/web/internal/scene"
)

// wallSlack is how far the capture time of one frame can differ between the spool and the stored file.
const wallSlack = 300 * time.Millisecond

// runStart is enough to find a keyframe run again, in the spool or in the store.
type runStart struct {
	elapsed    time.Duration
	wall       time.Time
	serverTime int32
	frames     int // so far
}

// read returns the run's JSON, from a source that begins at its keyframe or at an earlier one.
func (s runStart) read(src demo.Source) ([]byte, error) {
	var (
		run     scene.Run
		tracker *stats.Tracker
		builder *scene.Builder
	)
	elapsed, serverTime := s.elapsed, s.serverTime
	for f := new(demo.Frame); len(run.Frames) < s.frames; {
		if err := src.Next(f); err != nil {
			return nil, err
		}
		if tracker == nil { // the header is known only after the first frame
			tracker = stats.NewTracker(src.Header().Configstrings)
		}
		tracker.Add(f)
		switch {
		case builder != nil:
		case f.Keyframe && f.ServerTime == s.serverTime && f.Wall.Sub(s.wall).Abs() <= wallSlack:
			builder = scene.NewBuilder(tracker)
		case f.Wall.Sub(s.wall) > wallSlack:
			return nil, fmt.Errorf("the keyframe at %v is %w", s.elapsed, route.ErrNotFound)
		default:
			continue
		}
		elapsed, serverTime = elapsed+demo.Step(serverTime, f.ServerTime), f.ServerTime
		f.Elapsed = elapsed
		run.Frames = append(run.Frames, builder.Add(f))
	}
	return json.Marshal(run)
}
