package recorder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// A match ends when someone says so, is sealed once no log has anything more
// for it, and is final once the store has it all. The functions here run in a
// transaction under its server's lock.

// end ends a match as of a capture time. One that has ended keeps its reason.
func end(ctx context.Context, tx *catalog.Tx, m *catalog.Match, reason catalog.EndReason, until time.Time) error {
	if !m.Progress.Until.IsZero() {
		return nil
	}
	m.Progress.Until = until
	return markEnded(ctx, tx, m, reason, until)
}

// lose ends a match whose server is gone. Its frames are still wanted.
func lose(ctx context.Context, tx *catalog.Tx, m *catalog.Match) error {
	return markEnded(ctx, tx, m, catalog.EndServerLost, catalog.Now())
}

func isLost(m *catalog.Match) bool { return m.Ended() && m.Progress.Until.IsZero() }

func markEnded(ctx context.Context, tx *catalog.Tx, m *catalog.Match, reason catalog.EndReason, at time.Time) error {
	if m.Ended() {
		return tx.Save(ctx, m)
	}
	m.State, m.EndReason, m.EndTime = catalog.StateFinalizing, reason, at
	return tx.Save(ctx, m, catalog.EventEnded)
}

// endFromOutside is end for a caller that is not the match's session.
func endFromOutside(ctx context.Context, tx *catalog.Tx, m *catalog.Match, reason catalog.EndReason) error {
	if err := end(ctx, tx, m, reason, later(catalog.Now(), m.StartTime.Add(time.Microsecond))); err != nil {
		return err
	}
	tx.Notify(catalog.TopicServer, m.ServerID)
	return seal(ctx, tx, m.ServerID)
}

// seal queues the server's ended matches that no open log has a claim on.
func seal(ctx context.Context, tx *catalog.Tx, serverID string) error {
	matches, err := tx.OpenMatches(ctx, serverID)
	matches = slices.DeleteFunc(matches, func(m *catalog.Match) bool { return !m.Ended() || m.Progress.Sealed })
	if len(matches) == 0 {
		return err
	}
	logs, err := tx.OpenLogs(ctx, serverID)
	if err != nil {
		return err
	}
	for _, m := range matches {
		if slices.ContainsFunc(logs, func(log *catalog.Log) bool { return holds(log, m) }) {
			continue
		}
		m.Progress.Sealed = true
		if err := tx.Save(ctx, m); err != nil {
			return err
		}
		if err := queueFinalize(ctx, tx, m); err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether a log may still have frames for a match that has ended.
func holds(log *catalog.Log, m *catalog.Match) bool {
	return log.MatchKey == m.Key || isOrder(m) && m.EndReason != catalog.EndDiscarded && log.Horizon.Before(m.Progress.Until)
}

// isOrder reports whether every log of the server enters a match at its start time.
func isOrder(m *catalog.Match) bool { return m.Origin == catalog.OriginBot && !m.Progress.Late }

// lastsBeyond reports whether a match wants frames that were captured after a time.
func lastsBeyond(m *catalog.Match, at time.Time) bool {
	return m.Progress.Until.IsZero() || m.Progress.Until.After(at)
}

// yields reports whether a match gives way to one that somebody asks for.
func yields(m *catalog.Match) bool {
	return m.Origin == catalog.OriginAutomatic || m.Progress.Late || isLost(m)
}

func busyWith(m *catalog.Match) error {
	return fmt.Errorf("%w: %q is recording match %q", ErrBusy, m.ServerID, m.ID)
}

func queueFinalize(ctx context.Context, tx *catalog.Tx, m *catalog.Match) error {
	return tx.Enqueue(ctx, catalog.JobFinalize, m.Key, catalog.Now())
}

// latest returns the match with this key, or the last that continues it. It
// returns nil if that has been deleted.
func latest(ctx context.Context, q catalog.Queries, key string) (m *catalog.Match, err error) {
	for ; key != ""; key = m.Progress.Next {
		if m, err = q.MatchByKey(ctx, key); errors.Is(err, catalog.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	return m, nil
}

// lastOf is latest for a match that has just been read.
func lastOf(ctx context.Context, q catalog.Queries, m *catalog.Match) (*catalog.Match, error) {
	if m.Progress.Next == "" {
		return m, nil
	}
	return latest(ctx, q, m.Progress.Next)
}

// receiver returns the match that takes a new recording for the one with this
// key: that one, a new one if it is sealed, or nil if nobody wants it.
func receiver(ctx context.Context, tx *catalog.Tx, key string, began time.Time) (*catalog.Match, error) {
	m, err := latest(ctx, tx.Queries, key)
	switch {
	case m == nil || m.EndReason == catalog.EndDiscarded:
		return nil, err
	case !m.Progress.Sealed:
		return m, nil
	}

	first := m.ID
	if id := m.Labels[catalog.LabelContinues]; m.Progress.Late && catalog.CheckID("match id", id) == nil {
		first = id
	}
	next := catalog.NewMatch(first, m.ServerID, m.Origin, m.Labels, began)
	next.Progress.Late = true
	next.SetLabel(catalog.LabelContinues, first)
	delete(next.Labels, catalog.LabelLostRecordings)
	if err := tx.InsertFree(ctx, next); err != nil {
		return nil, err
	}
	tx.Emit(catalog.EventCreated, next)
	if !m.Progress.Until.IsZero() {
		reason := m.EndReason
		if reason == catalog.EndServerLost {
			reason = catalog.EndStopped // while the server was away
		}
		if err := end(ctx, tx, next, reason, m.Progress.Until); err != nil {
			return nil, err
		}
	}
	m.Progress.Next = next.Key
	return next, tx.Save(ctx, m)
}
