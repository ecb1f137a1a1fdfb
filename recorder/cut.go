package recorder

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
)

// refreshPatience is short of the silence after which a client reconnects.
const refreshPatience = 2 * time.Second

// refresh reads what bots and admins have done to the server's matches. A
// recording does not need the database, so while that is away it only tries again.
// With no recording, going on would acknowledge frames that an unread start wants.
func (s *session) refresh() error {
	if !s.stale.Swap(false) {
		return nil
	}
	if s.writer == nil {
		return s.readMatches(context.Background())
	}
	ctx, cancel := context.WithTimeout(context.Background(), refreshPatience)
	defer cancel()
	err := s.readMatches(ctx)
	if errors.Is(err, catalog.ErrUnavailable) {
		s.stale.Store(true)
		return nil
	}
	return err
}

func (s *session) readMatches(ctx context.Context) error {
	if s.log.Horizon.IsZero() {
		return nil // beginLog reads them
	}
	q := s.recorder.catalog.Queries
	if err := s.checkHolder(ctx, q); err != nil {
		return err
	}
	wanted, err := q.Wanted(ctx, s.id.server, s.log.Horizon)
	if err != nil {
		return err
	}
	if s.match != nil {
		match, err := latest(ctx, q, s.match.Key)
		if err != nil {
			return err
		}
		s.match = match
	}
	var orders []*catalog.Match
	for _, order := range wanted {
		// Nobody asked for a match that continues another, so it displaces nothing.
		// A log comes to it through the first, or by beginning in it.
		if order.Progress.Late {
			continue
		}
		m, err := lastOf(ctx, q, order)
		if err != nil {
			return err
		}
		if m != nil && lastsBeyond(m, s.log.Horizon) && (s.match == nil || m.Key != s.match.Key) {
			orders = append(orders, order)
		}
	}
	s.orders = orders
	return nil
}

// advance cuts the log at every start, stop and limit up to a capture time.
func (s *session) advance(at time.Time) error {
	if s.log.Horizon.IsZero() {
		if err := s.beginLog(at); err != nil {
			return err
		}
	}
	for {
		var err error
		if reason, until := s.dueEnd(at); reason != "" {
			s.log.Dormant = reason == catalog.EndIdleLimit && s.match.Origin == catalog.OriginAutomatic
			err = s.leaveAt(reason, until)
		} else if len(s.orders) > 0 && !at.Before(s.orders[0].StartTime) {
			err = s.enterOrder()
		} else {
			s.at = at
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// beginLog notes the time of a log's first entry. A bot's match that lost its
// server a short while ago is not over: this run continues it.
func (s *session) beginLog(at time.Time) error {
	s.at = at
	err := s.commit(func(ctx context.Context, tx *catalog.Tx) error {
		recent, err := tx.Wanted(ctx, s.id.server, at.Add(-s.recorder.config.IdleLimit))
		recent = slices.DeleteFunc(recent, func(m *catalog.Match) bool { return !m.StartTime.Before(at) })
		if len(recent) == 0 {
			return err
		}
		m, err := lastOf(ctx, tx.Queries, slices.MaxFunc(recent, func(a, b *catalog.Match) int { return a.StartTime.Compare(b.StartTime) }))
		if m != nil && (m.Progress.Late || m.EndReason == catalog.EndServerLost) && lastsBeyond(m, at) {
			s.match = m
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.readMatches(context.Background())
}

// dueEnd says why and when the current match ended, if that was before a capture time.
func (s *session) dueEnd(at time.Time) (catalog.EndReason, time.Time) {
	switch m := s.match; {
	case m == nil:
	case !m.Progress.Until.IsZero():
		if at.After(m.Progress.Until) || m.EndReason == catalog.EndDiscarded {
			return m.EndReason, m.Progress.Until
		}
	case m.State != catalog.StatePending && m.Origin != catalog.OriginExact:
		if s.idle.lasted(at, len(s.game.players), s.game.humans) >= s.recorder.config.IdleLimit {
			return catalog.EndIdleLimit, at
		}
	}
	return "", time.Time{}
}

// enterOrder moves the log into the next bot's match, and records its pre-roll.
func (s *session) enterOrder() error {
	order := s.orders[0]
	if s.match != nil {
		if err := s.leave(catalog.EndTakenOver, order.StartTime); err != nil {
			return err
		}
	}
	s.orders = s.orders[1:]
	s.enter(order)

	// With no pre-roll the ring counts only if the start was heard of late.
	ring := &s.game.ring
	if ring.empty() || order.Progress.Sealed || order.Progress.PreRoll == 0 && ring.newest.Before(order.StartTime) {
		return nil
	}
	began, packets := ring.since(order.StartTime.Add(-order.Progress.PreRoll))
	if err := s.openRecording(began); err != nil || s.writer == nil {
		return err
	}
	for p := range packets {
		s.writer.Add(p, s.handled)
	}
	return s.listRecording(began)
}

// enterEarly begins a bot's match without waiting for an entry from after its
// start, if its pre-roll is at hand. That lets StartMatch return at once.
func (s *session) enterEarly() error {
	if len(s.orders) == 0 || !s.caughtUp() || s.match != nil && !yields(s.match) {
		return nil
	}
	order, ring := s.orders[0], &s.game.ring
	if ring.empty() || ring.newest.Before(order.StartTime.Add(-order.Progress.PreRoll)) {
		return nil
	}
	return s.enterOrder()
}

func (s *session) enter(m *catalog.Match) {
	s.match, s.idle, s.log.Dormant = m, idleness{}, false
}

// leaveAt is leave for a time that the log has just passed. If that fell in an
// outage, a client with no clock may have more frames from before it.
func (s *session) leaveAt(reason catalog.EndReason, until time.Time) error {
	if l := s.link; l.untimed && until.Before(l.began) && s.gap == nil {
		if err := s.closeWriter(&demo.Gap{Cause: demo.GapServerLost}, reason); err != nil {
			return err
		}
	}
	return s.leave(reason, until)
}

// leave takes the log out of its match, and ends that unless it has ended.
func (s *session) leave(reason catalog.EndReason, until time.Time) error {
	missed := s.missedRecording()
	if err := s.closeWriter(s.gap, reason); err != nil {
		return err
	}
	key := s.match.Key
	s.tell("stopped recording %q", s.match.ID)
	return s.commit(func(ctx context.Context, tx *catalog.Tx) error {
		if missed {
			if err := s.declareMissed(ctx, tx); err != nil {
				return err
			}
		}
		s.match = nil
		m, err := latest(ctx, tx.Queries, key)
		if m == nil {
			return err
		}
		err = end(ctx, tx, m, reason, until)
		s.log.Horizon = later(s.log.Horizon, until)
		if isOrder(m) {
			s.log.Horizon = later(s.log.Horizon, m.EndTime)
		}
		return err
	})
}

// keepsAStopWaiting reports whether a match has waited the whole grace time for
// an entry that shows where it ends.
func (s *session) keepsAStopWaiting(heard time.Time) bool {
	grace := s.recorder.config.Grace
	if time.Since(heard) < grace {
		return false
	}
	overdue := func(m *catalog.Match) bool {
		return m != nil && !m.Progress.Until.IsZero() && time.Since(m.Progress.Until) >= grace
	}
	return s.log.Horizon.IsZero() || overdue(s.match) || slices.ContainsFunc(s.orders, overdue)
}

// idleness times how long nobody has played: the server is empty, or its people
// have left it to the bots. A pause is not idle.
type idleness struct {
	since     time.Time
	hadHumans bool
}

func (i *idleness) lasted(at time.Time, players, humans int) time.Duration {
	i.hadHumans = i.hadHumans || humans > 0
	if humans > 0 || players > 0 && !i.hadHumans {
		i.since = time.Time{}
		return 0
	}
	if i.since.IsZero() {
		i.since = at
	}
	return at.Sub(i.since)
}
