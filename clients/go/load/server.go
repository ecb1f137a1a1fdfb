package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/clients/go/internal/uplink"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

var errRefused = errors.New("the service has no room for the match")

// server is one simulated game server. It never drops a frame: its backlog
// costs next to nothing, since the bodies are the script's.
type server struct {
	fleet   *fleet
	matchID string
	begins  time.Time // when its first frame is due

	log    *uplink.Log // nil until it begins
	cancel context.CancelCauseFunc

	sent, acked atomic.Int64 // frames
	refused     atomic.Bool
	admitted    bool // the log's goroutine's own

	// What the log has forgotten, under its lock.
	foldedMap    bool
	foldedFrames int
	openStart    *mvdv1.Entry // nil before the start and after the stop
}

// due returns when a frame is captured. Delays count from then, so they include this program's own.
func (s *server) due(frame int64) time.Time {
	return s.begins.Add(time.Duration(frame) * time.Second / time.Duration(s.fleet.script.fps))
}

func (s *server) start() *mvdv1.Entry {
	return &mvdv1.Entry{Body: &mvdv1.Entry_Start{Start: &mvdv1.Start{
		Kind: mvdv1.StartKind_START_KIND_EXACT, MatchId: []byte(s.matchID), Labels: map[string]string{Label: s.fleet.id},
	}}}
}

func (s *server) begin(ctx context.Context) error {
	f := s.fleet
	start, err := uplink.Encode(s.start())
	if err != nil {
		return err
	}
	s.log, err = uplink.New(uplink.Config{
		Target: f.target, ServerID: s.matchID, Client: "mvd load", State: s, OnAck: s.onAck, OnError: s.onError,
	})
	if err != nil {
		return err
	}
	ctx, s.cancel = context.WithCancelCause(ctx)
	f.logs.Go(func() {
		defer s.cancel(nil)
		if err := s.log.Run(ctx); err != nil && !s.refused.Load() {
			f.fail(fmt.Errorf("%s: %w", s.matchID, err))
		}
	})
	s.append(f.script.gameState)
	s.append(start)
	return nil
}

// advance adds the frames that are due.
func (s *server) advance(ctx context.Context, now time.Time) error {
	for n := s.sent.Load(); !s.due(n).After(now) && !s.refused.Load(); n = s.sent.Add(1) {
		if s.log == nil {
			if err := s.begin(ctx); err != nil {
				return err
			}
		}
		s.append(s.fleet.script.frame(int(n)))
	}
	return nil
}

// append leaves a log's failure to the goroutine that runs it.
func (s *server) append(body uplink.Body) { _ = s.log.Append(body) }

func (s *server) onAck(ack *mvdv1.StreamFramesResponse) {
	durable := min(int64(ack.GetDurable())-firstFrameSequence+1, s.sent.Load())
	s.admitted = s.admitted || durable > 0 || ack.GetMatchId() != ""
	now := time.Now()
	for n := s.acked.Load(); n < durable; n = s.acked.Add(1) {
		s.fleet.delays.add(now.Sub(s.due(n)))
	}
}

func (s *server) onError(err error) {
	switch code := status.Code(err); {
	case code == codes.Unauthenticated, code == codes.PermissionDenied, code == codes.Aborted:
		s.fleet.fail(err)
	case code == codes.ResourceExhausted && !s.admitted:
		s.refused.Store(true)
		s.cancel(errRefused)
	default:
		s.fleet.retries.Add(1)
	}
}

// Fold implements [uplink.State]. It only counts, as the script knows every state.
func (s *server) Fold(sequence uint64, capturedUS int64, body uplink.Body) error {
	switch {
	case sequence == gameStateSequence:
		s.foldedMap = true
	case sequence == startSequence:
		s.openStart = s.start()
		s.openStart.Sequence, s.openStart.CapturedUs = sequence, capturedUS
	case bytes.Equal(body, s.fleet.stop):
		s.openStart = nil
	default:
		s.foldedFrames++
	}
	return nil
}

// OpenStarts implements [uplink.State].
func (s *server) OpenStarts() []*mvdv1.Entry {
	if s.openStart == nil {
		return nil
	}
	return []*mvdv1.Entry{s.openStart}
}

// Base implements [uplink.State].
func (s *server) Base() (*mvdv1.Base, error) {
	if !s.foldedMap {
		return nil, nil
	}
	return s.fleet.script.base(s.foldedFrames)
}
