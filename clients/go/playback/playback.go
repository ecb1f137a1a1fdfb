// Package playback plays a recording into the service as a game server would.
package playback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Options say how to play.
type Options struct {
	ServerID    string
	MatchID     string // record exactly the source's frames as this match; empty only streams
	Labels      map[string]string
	Speed       float64 // times real speed; 0 is as fast as the service takes it
	WholeFrames bool
	// ConnectLimit is how long the service may take to answer for the first
	// time. After that, an outage of any length is ridden out.
	ConnectLimit time.Duration

	// These may be nil. OnOutage and OnNotice run on another goroutine.
	OnFrame  func(*demo.Frame)
	OnOutage func(error) // once an outage, and with nil at its end
	OnNotice func(string)
}

// Result is what was played.
type Result struct {
	Frames int
	Match  *mvdv1.Match // stored; nil without a MatchID
}

// Play returns once the service has every frame and, with a match id, has stored them.
func Play(ctx context.Context, client *mvdclient.Client, src demo.Source, o Options) (Result, error) {
	return PlayMaps(ctx, client, []demo.Source{src}, o)
}

// PlayMaps is like [Play] for several maps, one after another. With a match id, each becomes a recording of that match.
func PlayMaps(ctx context.Context, client *mvdclient.Client, maps []demo.Source, o Options) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	link := &linkWatch{options: o, began: time.Now(), giveUp: cancel}
	log, err := client.OpenLog(ctx, o.ServerID, mvdclient.LogOptions{
		Wait: true, WholeFrames: o.WholeFrames, OnAck: link.onAck, OnError: link.onError,
	})
	if err != nil {
		return Result{}, err
	}

	// After a fault in the source, the frames before it are still delivered.
	frames, err := write(ctx, log, maps, o)
	if closeErr := log.Close(ctx); closeErr != nil {
		err = closeErr
	}
	result := Result{Frames: frames}
	if err != nil || o.MatchID == "" {
		return result, err
	}

	if result.Match, err = client.WaitStored(ctx, o.MatchID); err != nil {
		return result, err
	}
	if stored := StoredFrames(result.Match); stored != frames {
		return result, fmt.Errorf("match %q has %d frames of the %d sent (%v)", o.MatchID, stored, frames, result.Match.GetEndReason())
	}
	return result, nil
}

// StoredFrames counts the frames in all of a match's recordings.
func StoredFrames(match *mvdv1.Match) int {
	frames := 0
	for _, r := range match.GetRecordings() {
		frames += int(r.GetFrames())
	}
	return frames
}

func write(ctx context.Context, log *mvdclient.Log, maps []demo.Source, o Options) (frames int, err error) {
	for i, src := range maps {
		if err := log.BeginMap(src.Header()); err != nil {
			return frames, err
		}
		if i == 0 && o.MatchID != "" {
			if err := log.Start(mvdv1.StartKind_START_KIND_EXACT, o.MatchID, o.Labels); err != nil {
				return 0, err
			}
		}
		written, err := writeFrames(ctx, log, src, o)
		if frames += written; err != nil {
			return frames, err
		}
	}
	if o.MatchID != "" {
		return frames, log.Stop()
	}
	return frames, nil
}

func writeFrames(ctx context.Context, log *mvdclient.Log, src demo.Source, o Options) (frames int, err error) {
	pace := pacer{due: time.Now(), speed: o.Speed, fps: src.Header().FPS}
	var f demo.Frame
	for ; ; frames++ {
		if err := src.Next(&f); errors.Is(err, io.EOF) {
			return frames, nil
		} else if err != nil {
			return frames, err
		}
		if err := pace.wait(ctx, f.Elapsed); err != nil {
			return frames, err
		}
		if err := log.WriteFrame(&f); err != nil {
			return frames, err
		}
		if o.OnFrame != nil {
			o.OnFrame(&f)
		}
	}
}

// pacer spaces frames as a game server would.
type pacer struct {
	due     time.Time
	speed   float64
	fps     int
	elapsed time.Duration
}

// wait returns when a frame is due. Where the game's time stands still or
// leaps, a real server still takes one frame's time.
func (p *pacer) wait(ctx context.Context, elapsed time.Duration) error {
	if p.speed == 0 {
		return nil
	}
	const longestStep = 5 * time.Second
	step := elapsed - p.elapsed
	if step <= 0 || step > longestStep {
		step = time.Second / time.Duration(p.fps)
	}
	p.elapsed, p.due = elapsed, p.due.Add(time.Duration(float64(step)/p.speed))
	return retry.Sleep(ctx, time.Until(p.due))
}

// linkWatch gives up on a service that does not answer or refuses. A game server would keep trying, but here a
// person is waiting.
type linkWatch struct {
	options  Options
	began    time.Time
	giveUp   context.CancelCauseFunc
	answered bool
	down     bool
}

func (w *linkWatch) onAck(ack *mvdv1.StreamFramesResponse) {
	wasDown := w.down
	w.answered, w.down = true, false
	if wasDown && w.options.OnOutage != nil {
		w.options.OnOutage(nil)
	}
	if w.options.OnNotice != nil {
		for _, notice := range ack.GetNotices() {
			w.options.OnNotice(notice)
		}
	}
}

func (w *linkWatch) onError(err error) {
	code := status.Code(err)
	refused := code == codes.Aborted || code == codes.Unauthenticated || code == codes.PermissionDenied
	if refused || !w.answered && time.Since(w.began) >= w.options.ConnectLimit {
		w.giveUp(err)
		return
	}
	if !w.down && w.options.OnOutage != nil {
		w.options.OnOutage(err)
	}
	w.down = true
}
