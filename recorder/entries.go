package recorder

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder/internal/cut"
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
		err = s.replay(e)
	case heartbeat:
		err = s.follow(s.describe(cut.Heartbeat, s.captureTime(e)))
	default:
		err = s.handle(e)
	}
	if err == nil {
		l.next = due + 1
	}
	return err
}

// caughtUp reports whether the stream is past the entries that were handled before.
func (s *session) caughtUp() bool { return s.link.next > s.cutter.Handled }

func (s *session) captureTime(e *mvdv1.Entry) time.Time {
	return later(s.cutter.At, s.clock.wall(e.GetCapturedUs()))
}

// replay applies a resent entry to the game's state, without recording it a second time.
func (s *session) replay(e *mvdv1.Entry) error {
	if start := e.GetStart(); start.GetKind() == mvdv1.StartKind_START_KIND_AUTOMATIC && !start.GetWithdraw() {
		if automatic, err := startOf(start); err == nil {
			s.cutter.Recall(e.GetSequence(), automatic)
		}
	}
	return s.game.Replay(e)
}

// describe builds the cutter's entry: its kind, its capture time and the game's state at that time.
func (s *session) describe(kind cut.Kind, at time.Time) cut.Entry {
	g := &s.game
	e := cut.Entry{Kind: kind, At: at, Map: g.Sequence, Players: len(g.Players), Humans: g.Humans, Buffered: g.PreRoll.Newest()}
	if s.link.untimed {
		e.Reconnected = s.link.began
	}
	return e
}

// handle applies and records an entry that the session has not seen before.
func (s *session) handle(e *mvdv1.Entry) error {
	at := s.captureTime(e)
	s.oldestUnsynced = cmp.Or(s.oldestUnsynced, at)
	follow := func(kind cut.Kind, start match.Start) error {
		described := s.describe(kind, at)
		described.Sequence, described.Dropped, described.Start = e.GetSequence(), int(e.GetLostFrames()), start
		err := s.follow(described)
		if err == nil {
			s.lost += uint64(described.Dropped)
		}
		return err
	}

	switch body := e.GetBody().(type) {
	case *mvdv1.Entry_Frame:
		if s.writer != nil && s.cutter.Gap == nil && !s.cutter.Closed && e.GetLostFrames() == 0 && s.game.Sequence != 0 && !s.game.HasFrame {
			return fmt.Errorf("%w: the stream resumes in a recording, and its base has no frame", wire.ErrInvalid)
		}
		if err := s.game.Apply(body.Frame); err != nil {
			return err
		}
		return follow(cut.Frame, match.Start{})

	case *mvdv1.Entry_GameState:
		header, err := wire.Header(body.GameState)
		if err != nil {
			return err
		}
		kind := cut.NewSettings
		if s.game.Sequence != 0 && !body.GameState.GetSameMap() {
			kind = cut.MapEnd
		}
		if err := follow(kind, match.Start{}); err != nil {
			return err
		}
		s.game.Begin(header, e.GetSequence())
		s.game.StartAfresh()

	case *mvdv1.Entry_MapEnd:
		if err := follow(cut.MapEnd, match.Start{}); err != nil {
			return err
		}
		s.game.End()
		s.game.StartAfresh()
		s.link.nudge() // the game waits for this acknowledgement

	case *mvdv1.Entry_Start:
		kind, start, err := s.readStart(body.Start)
		if err != nil {
			return err
		}
		return follow(kind, start)

	case *mvdv1.Entry_Stop:
		return follow(cut.Stop, match.Start{})
	}
	return nil
}

var origins = map[mvdv1.StartKind]match.Origin{
	mvdv1.StartKind_START_KIND_CONSOLE:   match.OriginConsole,
	mvdv1.StartKind_START_KIND_AUTOMATIC: match.OriginAutomatic,
	mvdv1.StartKind_START_KIND_EXACT:     match.OriginExact,
}

// readStart checks a start. An invalid exact start ends the stream. Any other invalid start is ignored, with a
// line on the game's console.
func (s *session) readStart(message *mvdv1.Start) (cut.Kind, match.Start, error) {
	switch start, err := startOf(message); {
	case err == nil && start.Origin == match.OriginAutomatic && message.GetWithdraw():
		return cut.Withdraw, start, nil
	case err == nil, start.Origin == "", start.Origin == match.OriginExact:
		return cut.Start, start, err
	default:
		s.tell(fmt.Sprintf("not recording: %v", err))
		return cut.Ignored, start, nil
	}
}

func startOf(message *mvdv1.Start) (match.Start, error) {
	start := match.Start{Origin: origins[message.GetKind()], ID: string(message.GetMatchId()), Labels: message.GetLabels()}
	switch {
	case start.Origin == "":
		return start, fmt.Errorf("%w: start kind %d is unknown", wire.ErrInvalid, message.GetKind())
	case start.ID == "":
	case start.Origin != match.OriginExact:
		start.ID = match.MakeID(text.UTF8(start.ID), "")
	default:
		if err := match.CheckID("match id", start.ID); err != nil {
			return start, err
		}
	}
	return start, match.CheckLabels(start.Labels)
}

// poll acts on new starts and stops now, without waiting for the next entry.
func (s *session) poll() error {
	if !s.caughtUp() || s.cutter.Horizon.IsZero() {
		return nil
	}
	return s.follow(s.describe(cut.Poll, time.Time{}))
}

// keepsAStopWaiting reports whether a stopped match has waited the whole grace time for an entry from after
// its stop, which would show that all its frames have arrived.
func (s *session) keepsAStopWaiting(heard time.Time) bool {
	grace := s.recorder.config.Grace
	if time.Since(heard) < grace {
		return false
	}
	return s.cutter.Horizon.IsZero() || slices.ContainsFunc(s.cutter.Claims, func(m *match.Match) bool {
		return !m.Progress.Until.IsZero() && time.Since(m.Progress.Until) >= grace
	})
}
