package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	// maxNotices bounds the console lines in one acknowledgement. More are dropped.
	maxNotices = 16
	// freshStart is the age up to which an admin can still act on a refusal.
	freshStart = 5 * time.Second
)

var origins = map[mvdv1.StartKind]catalog.Origin{
	mvdv1.StartKind_START_KIND_CONSOLE:   catalog.OriginConsole,
	mvdv1.StartKind_START_KIND_AUTOMATIC: catalog.OriginAutomatic,
	mvdv1.StartKind_START_KIND_EXACT:     catalog.OriginExact,
}

// start handles a Start in the log. A refusal ends the stream of an exact
// start, and is only a line on the console for the other kinds. But a match that
// was played during an outage is not lost for want of room: its client keeps it.
func (s *session) start(sequence uint64, start *mvdv1.Start) error {
	origin, known := origins[start.GetKind()]
	if !known {
		return fmt.Errorf("%w: start kind %d is unknown", wire.ErrInvalid, start.GetKind())
	}
	id := string(start.GetMatchId())
	if id == "" {
		id = madeID(s.id.server, s.at)
	} else if origin != catalog.OriginExact {
		id = catalog.MakeID(text.UTF8(id), "")
	}
	err := s.begin(catalog.NewMatch(id, s.id.server, origin, start.GetLabels(), s.at), sequence)
	refused := isFatal(err) || errors.Is(err, ErrFull) && time.Since(s.at) < freshStart
	if origin == catalog.OriginExact || !refused {
		return err
	}
	if s.handled = sequence; origin == catalog.OriginConsole || !errors.Is(err, ErrBusy) {
		s.tell("not recording: %v", err)
	}
	return nil
}

// begin puts the log into a match of its own, as of the entry with this sequence number.
func (s *session) begin(m *catalog.Match, sequence uint64) error {
	if err := s.mayBegin(m); err != nil {
		return err
	}
	if s.match != nil {
		if err := s.leave(catalog.EndTakenOver, s.at); err != nil {
			return err
		}
	}
	return s.commit(func(ctx context.Context, tx *catalog.Tx) error {
		if err := s.recorder.checkRoom(ctx, tx.Queries); err != nil {
			return err
		}
		insert := tx.InsertFree
		if m.Origin == catalog.OriginExact {
			insert = tx.Insert
		}
		if err := insert(ctx, m); err != nil {
			return err
		}
		tx.Emit(catalog.EventCreated, m)
		s.handled, s.gap = sequence, nil
		s.game.startAfresh()
		s.enter(m)
		return nil
	})
}

// mayBegin is asked first, so that a start that fails displaces nothing.
func (s *session) mayBegin(m *catalog.Match) error {
	ctx := context.Background()
	if err := errors.Join(catalog.CheckID("match id", m.ID), catalog.CheckLabels(m.Labels)); err != nil {
		return err
	}
	if s.match != nil && (m.Origin == catalog.OriginAutomatic || !yields(s.match)) {
		return busyWith(s.match)
	}
	if m.Origin == catalog.OriginExact {
		if _, err := s.recorder.catalog.Match(ctx, m.ID); err == nil {
			return fmt.Errorf("match %q %w", m.ID, catalog.ErrExists)
		} else if !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
	}
	if s.match == nil {
		return nil // begin checks for room
	}
	return s.recorder.checkRoom(ctx, s.recorder.catalog.Queries)
}

// stop handles a Stop in the log.
func (s *session) stop() error {
	s.log.Dormant = false
	switch {
	case s.match == nil:
		s.tell("nothing is being recorded")
	case s.match.Origin == catalog.OriginBot:
		s.tell("a bot started %q, and only StopMatch ends it", s.match.ID)
	default:
		return s.leave(catalog.EndStopped, s.at)
	}
	return nil
}

// wakeDormant begins another automatic match when people come to a map whose
// first one ended for being idle.
func (s *session) wakeDormant() error {
	if !s.log.Dormant || s.game.humans == 0 {
		return nil
	}
	s.log.Dormant = false
	return s.start(s.handled, &mvdv1.Start{Kind: mvdv1.StartKind_START_KIND_AUTOMATIC})
}

// tell adds a line for the game's console.
func (s *session) tell(format string, args ...any) {
	if s.link != nil && len(s.link.notices) < maxNotices {
		s.link.notices = append(s.link.notices, text.Printable(fmt.Sprintf(format, args...)))
		s.link.nudge()
	}
}
