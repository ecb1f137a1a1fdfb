package live

import (
	"context"
	"errors"
	"io"
	"sort"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
)

// recordingReader is a recording opened at a keyframe, in the spool or in the store.
type recordingReader interface {
	demo.Source
	io.Closer
	// Configstrings returns the table as the last frame left it.
	Configstrings() *demo.Configstrings
}

// place is a point in a recording that can be found in the spool and in the store:
// so many frames from a keyframe on. With no frames, it is the last keyframe up to a time.
type place struct {
	wall       time.Time
	serverTime int32
	frames     int
}

func (p *place) pass(f *demo.Frame) {
	if f.Keyframe {
		*p = place{wall: f.Wall, serverTime: f.ServerTime}
	}
	p.frames++
}

type spoolReader struct {
	*spool.Follower
	demo.Decoder
}

func openSpooled(ctx context.Context, s *spool.Spool, key spool.Key, at place) (recordingReader, error) {
	follower, err := s.FollowClosely(ctx, key, at.wall)
	return &spoolReader{Follower: follower}, err
}

func (r *spoolReader) Next(into *demo.Frame) error {
	packet, err := r.Follower.Next()
	if err != nil {
		return err
	}
	return r.Decode(packet, into)
}

func (*spoolReader) Close() error { return nil }

// wallError is how far a file's capture times can be off. It is added to them,
// so that no frame comes due early.
const wallError = 100 * time.Millisecond

type storedReader struct {
	*demo.Reader
	io.Closer
	start time.Time // for a file without capture times
}

func openStored(ctx context.Context, files archive.Files, m *match.Match, recording *match.Recording, at place) (recordingReader, error) {
	object, err := files.Open(ctx, m, recording)
	if err != nil {
		return nil, err
	}
	r := &storedReader{Closer: object, start: recording.StartTime}
	if r.Reader, err = demo.NewReader(object, object.Size()); err == nil {
		err = r.seek(at)
	}
	if err != nil {
		return nil, errors.Join(err, object.Close())
	}
	return r, nil
}

func (r *storedReader) Next(into *demo.Frame) error {
	err := r.Reader.Next(into)
	if into.Wall.IsZero() {
		into.Wall = r.start.Add(into.Elapsed)
	}
	into.Wall = into.Wall.Add(wallError)
	return err
}

// seek goes by the capture time, which a file has only roughly, and then by the
// server time, which is exact but can repeat.
func (r *storedReader) seek(at place) error {
	summary, err := r.Summary()
	if err != nil {
		return err
	}
	runs, err := r.Runs()
	if err != nil {
		return err
	}
	near := frameAt(summary.Anchors, at.wall)
	found := max(sort.Search(len(runs), func(i int) bool { return runs[i].Frame > near })-1, 0)
	distance := func(run demo.Run) int { return max(run.Frame-near, near-run.Frame) }
	for i, run := range runs {
		if at.frames > 0 && run.ServerTime == at.serverTime && (runs[found].ServerTime != at.serverTime || distance(run) < distance(runs[found])) {
			found = i
		}
	}
	return r.SeekRun(found)
}

// frameAt estimates the number of the frame that was captured at a time.
func frameAt(anchors []demo.Anchor, wall time.Time) int {
	switch i := sort.Search(len(anchors), func(i int) bool { return anchors[i].Wall.After(wall) }); i {
	case 0:
		return 0
	case len(anchors):
		return anchors[i-1].Frame
	default:
		a, b := anchors[i-1], anchors[i]
		return a.Frame + int(float64(b.Frame-a.Frame)*wall.Sub(a.Wall).Seconds()/b.Wall.Sub(a.Wall).Seconds())
	}
}
