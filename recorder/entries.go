package recorder

import (
	"fmt"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// entry handles the stream's next entry.
func (s *session) entry(e *mvdv1.Entry) error {
	l, heartbeat := s.link, e.GetHeartbeat() != nil
	due := l.next
	if heartbeat {
		due--
	}
	switch {
	case e.GetBody() == nil:
		return fmt.Errorf("%w: it has no body that this release knows", wire.ErrInvalid)
	case e.GetSequence() != due:
		return fmt.Errorf("%w: it is out of order: sequence number %d is due", wire.ErrInvalid, due)
	}

	var err error
	switch {
	case !s.caughtUp():
		err = s.game.replay(e)
	case heartbeat:
		err = s.advance(s.captureTime(e))
	default:
		err = s.handle(e)
	}
	if err == nil {
		l.next = due + 1
	}
	return err
}

// caughtUp reports whether the stream is past the entries that were handled before.
func (s *session) caughtUp() bool { return s.link.next > s.handled }

func (s *session) captureTime(e *mvdv1.Entry) time.Time {
	return later(s.at, s.clock.wall(e.GetCapturedUs()))
}

// handle gives a new entry its effect.
func (s *session) handle(e *mvdv1.Entry) error {
	at := s.captureTime(e)
	if lost := e.GetLostFrames(); lost > 0 {
		s.noteLoss(int(lost), demo.GapDropped)
	}
	if err := s.advance(at); err != nil {
		return err
	}
	if s.oldestUnsynced.IsZero() {
		s.oldestUnsynced = at
	}

	var err error
	switch body := e.GetBody().(type) {
	case *mvdv1.Entry_Frame:
		return s.frame(e.GetSequence(), body.Frame)
	case *mvdv1.Entry_GameState:
		err = s.gameState(e.GetSequence(), body.GameState)
	case *mvdv1.Entry_MapEnd:
		s.handled = e.GetSequence()
		err = s.endMap()
		s.link.nudge() // the game waits for this acknowledgement
	case *mvdv1.Entry_Start:
		err = s.start(e.GetSequence(), body.Start)
	case *mvdv1.Entry_Stop:
		s.handled = e.GetSequence()
		err = s.stop()
	}
	// The spool keeps count of frames only. Without this, a stream that resumes
	// after the entry would seem to have skipped some.
	if err == nil && s.match != nil && s.log.Handled < s.handled {
		err = s.commit(nil)
	}
	return err
}

func (s *session) frame(sequence uint64, f *mvdv1.Frame) error {
	if s.writer != nil && s.gap == nil && s.game.sequence != 0 && !s.game.hasFrame {
		return fmt.Errorf("%w: the stream resumes in a recording, and its base has no frame", wire.ErrInvalid)
	}
	if err := s.game.apply(f); err != nil {
		return err
	}
	if s.writer != nil && s.log.GameState != s.game.sequence {
		// The map changed among entries that were lost.
		if err := s.endRecording(); err != nil {
			return err
		}
	}
	if err := s.wakeDormant(); err != nil {
		return err
	}
	opening := s.match != nil && s.writer == nil
	if opening {
		s.game.startAfresh()
		if err := s.openRecording(s.at); err != nil {
			return err
		}
	}

	if s.gap != nil && !s.game.lastFrame.IsZero() {
		s.gap.Duration = s.at.Sub(s.game.lastFrame)
	}
	packet, err := s.game.encode(s.at, s.gap)
	if err != nil {
		return err
	}
	if s.writer != nil {
		s.writer.Add(packet, sequence)
		s.countGap(s.gap)
	}
	s.handled, s.gap = sequence, nil
	s.frames++
	if opening && s.writer != nil {
		return s.listRecording(s.at)
	}
	return nil
}

func (s *session) gameState(sequence uint64, state *mvdv1.GameState) error {
	header, err := wire.Header(state)
	if err != nil {
		return err
	}
	s.handled = sequence
	if s.game.sequence != 0 && !state.GetSameMap() {
		err = s.endMap()
	} else {
		err = s.endRecording()
	}
	s.game.begin(header, sequence)
	s.game.startAfresh()
	return err
}

// endMap ends the recording, and a match that lasts for one map.
func (s *session) endMap() (err error) {
	s.game.end()
	s.game.startAfresh()
	s.log.Dormant = false
	if s.match != nil && (s.match.Origin == catalog.OriginConsole || s.match.Origin == catalog.OriginAutomatic) {
		err = s.leave(catalog.EndMapEnded, s.at)
	} else {
		err = s.endRecording()
	}
	s.gap = nil
	return err
}

// noteLoss adds frames to the gap that the next frame declares.
func (s *session) noteLoss(frames int, cause demo.GapCause) {
	if s.gap == nil {
		s.gap = &demo.Gap{Cause: cause}
	}
	s.gap.Lost = int(min(int64(s.gap.Lost)+int64(frames), 1<<31-1))
	s.lost += uint64(frames)
}

// countGap reports a gap that a recording has declared.
func (s *session) countGap(gap *demo.Gap) {
	if gap == nil {
		return
	}
	s.recorder.metrics.gaps.Inc()
	s.recorder.metrics.lostFrames.Add(float64(gap.Lost))
	s.logger.Warn("frames were lost", "match", s.match.ID, "frames", gap.Lost, "cause", gap.Cause.String())
}
