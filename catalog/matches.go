package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// JobFinalize is the job that writes whatever the store still lacks of a match. Its key is the match's.
const JobFinalize = "finalize"

// ErrHeld says that a match cannot be deleted, as it is held or not final.
var ErrHeld = errors.New("it cannot be deleted")

// Match returns the match with this id.
func (q Queries) Match(ctx context.Context, id string) (*Match, error) {
	if err := CheckID("match id", id); err != nil {
		return nil, err
	}
	return doc[Match](ctx, q, fmt.Sprintf("match %q", id), `SELECT doc FROM matches WHERE id = ?`, id)
}

// MatchByKey returns the match with this key.
func (q Queries) MatchByKey(ctx context.Context, key string) (*Match, error) {
	return doc[Match](ctx, q, "match "+key, `SELECT doc FROM matches WHERE key = ?`, key)
}

// OpenMatches returns a server's matches that are not final, oldest first.
func (q Queries) OpenMatches(ctx context.Context, serverID string) ([]*Match, error) {
	return docs[Match](ctx, q, `SELECT doc FROM matches WHERE server_id = ? AND state IN (?, ?, ?) ORDER BY start_time, key`,
		serverID, StatePending, StateRecording, StateFinalizing)
}

// CountRunning returns how many matches have not ended.
func (q Queries) CountRunning(ctx context.Context) (int, error) {
	n, err := q.number(ctx, `SELECT count(*) FROM matches WHERE state IN (?, ?)`, StatePending, StateRecording)
	return int(n), err
}

// CountRunningElsewhere is CountRunning for all servers but one.
func (q Queries) CountRunningElsewhere(ctx context.Context, serverID string) (int, error) {
	n, err := q.number(ctx, `SELECT count(*) FROM matches WHERE state IN (?, ?) AND server_id <> ?`, StatePending, StateRecording, serverID)
	return int(n), err
}

// Unfinished returns every server's matches that are not final.
func (q Queries) Unfinished(ctx context.Context) ([]*Match, error) {
	return docs[Match](ctx, q, `SELECT doc FROM matches WHERE state IN (?, ?, ?)`, StatePending, StateRecording, StateFinalizing)
}

// Keys returns the key of every match.
func (q Queries) Keys(ctx context.Context) (map[string]bool, error) {
	keys := map[string]bool{}
	return keys, q.each(ctx, func(r *sql.Rows) error {
		var key string
		err := r.Scan(&key)
		keys[key] = true
		return err
	}, `SELECT key FROM matches`)
}

// Deleting reports whether the files of a match that the catalog no longer has are still to be removed.
func (q Queries) Deleting(ctx context.Context, key string) (bool, error) {
	n, err := q.number(ctx, `SELECT count(*) FROM jobs WHERE kind = ? AND key = ?`, JobFinalize, key)
	return n > 0, err
}

// Running is what the limits need to know of a match that has not ended.
type Running struct {
	Key, ServerID string
	State         State
	StartTime     time.Time
}

// Running returns the matches that have not ended. It reads only an index.
func (q Queries) Running(ctx context.Context) (running []Running, err error) {
	err = q.each(ctx, func(r *sql.Rows) error {
		var m Running
		var start int64
		err := r.Scan(&m.Key, &m.ServerID, &m.State, &start)
		m.StartTime = time.UnixMicro(start)
		running = append(running, m)
		return err
	}, `SELECT key, server_id, state, start_time FROM matches WHERE state IN (?, ?)`, StatePending, StateRecording)
	return running, err
}

// Insert adds a match, or returns [ErrExists] if its id or key is taken.
func (tx *Tx) Insert(ctx context.Context, m *Match) error {
	n, err := tx.put(ctx, m, `INSERT INTO matches (doc, key, id, server_id, state, start_time, end_time, wanted_until)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		m.Key, m.ID, m.ServerID, m.State, m.StartTime.UnixMicro(), m.PlayEnd(), wantedUntil(m))
	if err != nil {
		return err
	}
	if n == 0 {
		return fmt.Errorf("match %q %w", m.ID, ErrExists)
	}
	return tx.index(ctx, m)
}

// InsertFree adds a match, with a suffix on its id if that is taken. It returns
// [ErrExists] if its key is.
func (tx *Tx) InsertFree(ctx context.Context, m *Match) error {
	if _, err := tx.MatchByKey(ctx, m.Key); err == nil {
		return fmt.Errorf("match %s %w", m.Key, ErrExists)
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	for id, n := m.ID, 2; ; n++ {
		if err := tx.Insert(ctx, m); !errors.Is(err, ErrExists) {
			return err
		}
		m.ID = MakeID(id, "-"+strconv.Itoa(n))
	}
}

// Save writes a match that this transaction has read, and records events for it.
func (tx *Tx) Save(ctx context.Context, m *Match, events ...EventType) error {
	_, err := tx.put(ctx, m, `UPDATE matches SET doc = ?, state = ?, end_time = ?, wanted_until = ? WHERE key = ?`,
		m.State, m.PlayEnd(), wantedUntil(m), m.Key)
	if err != nil {
		return err
	}
	for _, event := range events {
		tx.Emit(event, m)
	}
	return tx.index(ctx, m)
}

// Delete removes a final match that is not held, with its players' names, and queues the removal of its files.
func (tx *Tx) Delete(ctx context.Context, m *Match) error {
	switch {
	case m.Hold:
		return fmt.Errorf("match %q is held: %w", m.ID, ErrHeld)
	case !m.State.Final():
		return fmt.Errorf("match %q is still %s: %w", m.ID, m.State, ErrHeld)
	}
	if err := tx.setTerms(ctx, m.Key, nil); err != nil {
		return err
	}
	if err := tx.dropTally(ctx, m.Key); err != nil {
		return err
	}
	if _, err := tx.exec(ctx, `DELETE FROM matches WHERE key = ?`, m.Key); err != nil {
		return err
	}
	tx.Emit(EventDeleted, m)
	if err := tx.forget(ctx, m.Key); err != nil {
		return err
	}
	if err := tx.leaveSeries(ctx, m); err != nil {
		return err
	}
	return tx.Enqueue(ctx, JobFinalize, m.Key, Now())
}

// Change reads a match again under its server's lock, and lets fn work on it.
// It returns the match as fn left it.
func (c *Catalog) Change(ctx context.Context, seen *Match, fn func(*Tx, *Match) error) (m *Match, err error) {
	err = c.Update(ctx, seen.ServerID, func(tx *Tx) error {
		if m, err = tx.MatchByKey(ctx, seen.Key); err != nil {
			return err
		}
		return fn(tx, m)
	})
	return m, err
}
