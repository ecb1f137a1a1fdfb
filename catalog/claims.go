package catalog

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/q3mvd/mvd/internal/match"
)

// Parts returns the matches that share m's claim, in order, with m itself in its
// place. It leaves out those that have been deleted.
func (q Queries) Parts(ctx context.Context, m *Match) (parts []*Match, err error) {
	for _, part := range m.AllParts() {
		found := m
		if part.Key != m.Key {
			if found, err = q.MatchByKey(ctx, part.Key); errors.Is(err, ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		parts = append(parts, found)
	}
	return parts, nil
}

// Wanted returns the bots' matches on a server whose claim is open, or ends
// after a time. The oldest comes first.
func (q Queries) Wanted(ctx context.Context, serverID string, after time.Time) ([]*Match, error) {
	return docs[Match](ctx, q, `SELECT doc FROM matches WHERE server_id = ? AND wanted_until > ? ORDER BY ref`,
		serverID, max(after.UnixMicro(), 0))
}

// Stoppable returns, by server, the id of the match that a stop would end. That is the one that is running, or else
// the last part of a bot's claim that is still open, as when its server was lost. Claims that began before a time
// have run out.
func (q Queries) Stoppable(ctx context.Context, oldest time.Time) (map[string]string, error) {
	ids := map[string]string{}
	// The "+ 0" keeps the database to the index of open claims.
	return ids, q.each(ctx, func(r *sql.Rows) error {
		var server, id string
		var running, ref int64
		err := r.Scan(&server, &id, &running, &ref)
		ids[server] = id
		return err
	}, `SELECT m.server_id, m.id, 0 AS running, m.ref AS ref FROM servers s CROSS JOIN matches m
		WHERE m.server_id = s.id AND m.wanted_until = ? AND m.start_time + 0 > ?
		UNION ALL SELECT server_id, id, 1, ref FROM matches WHERE state IN (?, ?) ORDER BY running, ref`,
		int64(math.MaxInt64), oldest.UnixMicro(), StatePending, StateRecording)
}

func wantedUntil(m *Match) int64 {
	switch {
	case m.Origin != OriginBot:
		return 0
	case m.Progress.Until.IsZero():
		return math.MaxInt64
	}
	return m.Progress.Until.UnixMicro()
}

// Apply calls change on a match that this transaction has read, and saves it. It also records the events for
// the match's new phase and any that are given, and asks for a new manifest.
func (tx *Tx) Apply(ctx context.Context, m *Match, change func(*Match), events ...EventType) error {
	phase, revision := m.Phase(), m.Revision
	before, err := sealedManifest(m)
	if err != nil {
		return err
	}
	change(m)
	// A manifest is never rewritten, and this revision may be on its way to the store. So use the next.
	if before != nil && m.Phase() == phase && m.Revision == revision {
		after, err := m.Manifest()
		if err != nil {
			return err
		}
		if !bytes.Equal(before, after) {
			m.Revision++
		}
	}
	if m.Phase() >= match.PhaseSealed && m.Progress.Written != m.Revision {
		if err := tx.Enqueue(ctx, JobFinalize, m.Key, Now()); err != nil {
			return err
		}
	}
	return tx.Save(ctx, m, append(events, phaseEvents(phase, m)...)...)
}

func sealedManifest(m *Match) ([]byte, error) {
	if m.Phase() < match.PhaseSealed {
		return nil, nil
	}
	return m.Manifest()
}

var outcomeEvents = map[State]EventType{StateStored: EventStored, StateCancelled: EventCancelled, StateFailed: EventFailed}

func phaseEvents(before match.Phase, m *Match) (events []EventType) {
	if before < match.PhaseEnding && m.Ended() {
		events = append(events, EventEnded)
	}
	if before < match.PhaseFinal && m.State.Final() {
		events = append(events, outcomeEvents[m.State])
	}
	return events
}

// ApplyToClaim is Apply for each part of m's claim.
func (tx *Tx) ApplyToClaim(ctx context.Context, m *Match, change func(*Match), events ...EventType) error {
	parts, err := tx.Parts(ctx, m)
	for _, part := range parts {
		if err := tx.Apply(ctx, part, change, events...); err != nil {
			return err
		}
	}
	return err
}

// Link copies m's list of parts, and its stop, to the other matches of its claim.
func (tx *Tx) Link(ctx context.Context, m *Match) error {
	parts, err := tx.Parts(ctx, m)
	for _, part := range parts {
		if until := part.Progress.Until; !until.IsZero() && m.Progress.Until.IsZero() {
			if err := tx.Apply(ctx, m, func(m *Match) { m.Stop(part.StopReason(), until) }); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(m.Parts, func(p match.Part) bool { return !part.SharesClaim(p.Key) }) {
			if err := tx.Apply(ctx, part, func(part *Match) { part.AddParts(m.Parts) }, EventUpdated); err != nil {
				return err
			}
		}
	}
	return err
}

// Seal seals those of a server's ended matches for which no open log can have more frames.
func (tx *Tx) Seal(ctx context.Context, serverID string) error {
	matches, err := tx.OpenMatches(ctx, serverID)
	matches = slices.DeleteFunc(matches, func(m *Match) bool { return m.Phase() != match.PhaseEnding })
	if len(matches) == 0 {
		return err
	}
	logs, err := tx.OpenLogs(ctx, serverID)
	if err != nil {
		return err
	}
	for _, m := range matches {
		if !slices.ContainsFunc(logs, func(log *Log) bool { return log.mayFeed(m) }) {
			if err := tx.Apply(ctx, m, (*Match).Seal); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayFeed reports whether the log may still have frames for a match that has ended.
func (l *Log) mayFeed(m *Match) bool {
	switch {
	case m.Lapsed() || m.Unwanted(): // it takes no further recording
		return l.MatchKey == m.Key && l.Recording != 0
	case l.MatchKey == m.Key:
		return true
	}
	return m.Origin == OriginBot && l.Horizon.Before(m.Progress.Until)
}
