package mvdclient

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/uplink"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var (
	// ErrClosed is the answer of a log that has been closed.
	ErrClosed = uplink.ErrClosed
	// ErrNoMap is the answer to a frame or a map's end while no map is running.
	ErrNoMap = errors.New("no map is running")
)

// LogOptions tune a [Log]. The zero value suits a game server.
type LogOptions struct {
	// BufferSize bounds the bytes kept for resending. The default, 16 MiB,
	// holds about ten minutes of a 4v4.
	BufferSize int
	// Wait makes WriteFrame block while the buffer is full, so that no frame is
	// ever given up. It suits a program that plays a file.
	Wait bool
	// WholeFrames sends every active slot in each frame, not just what changed.
	WholeFrames bool

	// OnAck is told of each acknowledgement, with its notices for the console.
	// OnError is told of each failure that the log is going to retry. After a
	// refusal for want of room, OnAck hears next when the service has taken more
	// or has a notice. Both run on the log's goroutine, and must not block.
	OnAck   func(*mvdv1.StreamFramesResponse)
	OnError func(error)
}

// LogStatus is the state of a [Log] at one moment.
type LogStatus struct {
	Connected  bool
	MatchID    string // being recorded when the service was last heard from; empty while it has no room
	Backlog    int    // entries that are not yet durable
	LostFrames int
}

// Log is one run of a game server: its maps, frames, starts and stops. Writing
// to it only fills a buffer, which a goroutine delivers through any outage that
// the buffer outlasts. After that, frames are dropped and the gap is declared.
//
// Once the service has refused the log for good, every method returns the
// reason. Only Status may be called concurrently with the others.
type Log struct {
	link    *uplink.Log
	options LogOptions
	cancel  context.CancelCauseFunc
	stopped chan struct{}
	err     error // set before stopped is closed

	header  *demo.Header        // of the running map, or nil; its table follows the kept frames
	dropped *demo.Configstrings // the true table while frames are being dropped, or nil
	prev    demo.Frame          // the last frame kept
	message mvdv1.Frame
}

// OpenLog begins a log for a game server, and connects in the background. The
// log is abandoned if ctx ends before [Log.Close] has returned.
func (c *Client) OpenLog(ctx context.Context, serverID string, options LogOptions) (*Log, error) {
	link, err := uplink.New(uplink.Config{
		Target:     c.target,
		ServerID:   serverID,
		Client:     "mvd Go client",
		State:      &foldedState{},
		BufferSize: options.BufferSize,
		OnAck:      options.OnAck,
		OnError:    options.OnError,
	})
	if err != nil {
		return nil, err
	}
	l := &Log{link: link, options: options, stopped: make(chan struct{})}
	ctx, l.cancel = context.WithCancelCause(ctx)
	go func() {
		defer close(l.stopped)
		defer l.cancel(nil)
		l.err = link.Run(ctx)
	}()
	return l, nil
}

// BeginMap ends any running map and begins the one in h, whose timestamp is not used.
func (l *Log) BeginMap(h demo.Header) error { return l.begin(h, false) }

// Reconfigure says that sv_fps or max clients changed on the running map. The
// next recording begins, and the match goes on.
func (l *Log) Reconfigure(h demo.Header) error {
	if l.header == nil {
		return ErrNoMap
	}
	return l.begin(h, true)
}

func (l *Log) begin(h demo.Header, sameMap bool) error {
	if err := h.Validate(); err != nil {
		return err
	}
	state := wire.GameState(h)
	state.SameMap = sameMap
	h.Configstrings = h.Configstrings.Clone()
	l.header, l.dropped = &h, nil
	l.prev.Reset()
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_GameState{GameState: state}})
}

// EndMap ends the recording, and a console or automatic match with it.
func (l *Log) EndMap() error {
	if l.header == nil {
		return ErrNoMap
	}
	l.header = nil
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_MapEnd{MapEnd: &mvdv1.MapEnd{}}})
}

// WriteFrame adds the raw state after a game frame, and keeps no reference to
// it. A frame that is over a limit is refused, and the log goes on. If f has a
// gap, that is declared, as at least one lost frame.
func (l *Log) WriteFrame(f *demo.Frame) error {
	if l.header == nil {
		return ErrNoMap
	}
	if err := f.Validate(); err != nil {
		return err
	}
	if f.Gap != nil {
		if err := l.link.Drop(max(f.Gap.Lost, 1)); err != nil {
			return err
		}
	}
	if l.options.Wait {
		l.link.WaitRoom()
	} else if !l.link.MakeRoom() {
		if l.dropped == nil {
			l.dropped = l.header.Configstrings.Clone()
		}
		return errors.Join(l.dropped.Apply(f.Configstrings), l.link.Drop(1))
	}

	kept := *f // shares f's states, which are only read
	if l.dropped != nil {
		if err := l.dropped.Apply(f.Configstrings); err != nil {
			return err
		}
		kept.Configstrings, l.dropped = wire.Differences(l.header.Configstrings, l.dropped), nil
	}
	if err := l.header.Configstrings.Apply(kept.Configstrings); err != nil {
		return err
	}
	if l.options.WholeFrames {
		wire.Whole(&l.message, &kept)
	} else {
		wire.Changes(&l.message, &l.prev, &kept)
		l.prev.CopyFrom(&kept)
	}
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: &l.message}})
}

// Start begins a match with the next frame. An empty id is made from the
// server's id and the time.
func (l *Log) Start(kind mvdv1.StartKind, matchID string, labels map[string]string) error {
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: kind, MatchId: []byte(matchID), Labels: labels}}})
}

// WithdrawAutomatic takes back an automatic start. A match that is running goes
// on, and no further one begins.
func (l *Log) WithdrawAutomatic() error {
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{Kind: mvdv1.StartKind_START_KIND_AUTOMATIC, Withdraw: true}}})
}

// Stop ends the match that Start began. It leaves a bot's match alone.
func (l *Log) Stop() error {
	return l.append(&mvdv1.Entry{Body: &mvdv1.Entry_Stop{Stop: &mvdv1.Stop{}}})
}

// Status tells how the log is doing.
func (l *Log) Status() LogStatus { return LogStatus(l.link.Status()) }

// Close tells the service that the run is over, and returns nil once all of the
// log is durable. If ctx ends first, what has not been delivered is lost.
func (l *Log) Close(ctx context.Context) error {
	if err := l.link.Close(); err != nil {
		l.cancel(err)
	}
	defer context.AfterFunc(ctx, func() { l.cancel(context.Cause(ctx)) })()
	<-l.stopped
	return l.err
}

// largestEntry leaves room in the service's 16 MiB message for the entries batched before it.
const largestEntry = 15 << 20

func (l *Log) append(e *mvdv1.Entry) error {
	body, err := uplink.Encode(e)
	if err != nil {
		return err
	}
	if len(body) > largestEntry {
		// The entries after it would build on it, and it can never be delivered.
		err := fmt.Errorf("%w: an entry has %d bytes, and the limit is %d", demo.ErrLimit, len(body), largestEntry)
		l.cancel(err)
		return err
	}
	return l.link.Append(body)
}

// foldedState builds the base of a resumed stream from the entries themselves.
type foldedState struct {
	state wire.State
}

func (s *foldedState) Fold(sequence uint64, capturedUS int64, body uplink.Body) error {
	var e mvdv1.Entry
	if err := proto.Unmarshal(body, &e); err != nil {
		return err
	}
	e.Sequence, e.CapturedUs = sequence, capturedUS
	return s.state.Fold(&e)
}

func (s *foldedState) Base() (*mvdv1.Base, error) { return s.state.Base(), nil }

func (s *foldedState) OpenStarts() []*mvdv1.Entry { return s.state.OpenStarts() }
