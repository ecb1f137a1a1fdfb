package catalog

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// EventType says what happened to a match.
type EventType string

// The events. Each is its name in the API, in lower case.
const (
	EventCreated   EventType = "created"
	EventStarted   EventType = "started"
	EventEnded     EventType = "ended"
	EventStored    EventType = "stored"
	EventCancelled EventType = "cancelled"
	EventFailed    EventType = "failed"
	EventUpdated   EventType = "updated"
	EventDeleted   EventType = "deleted"
)

// These events are emitted only while a receiver of webhooks asks for them, and a watch leaves them out.
const (
	// EventGame says that a game has ended. Its match's result has that game, although the recording is not stored.
	EventGame EventType = "game"
	// EventPublic says that the live delay has passed since the end of a stored match.
	EventPublic EventType = "public"
)

// ErrCursor says that a cursor is of another catalog, or older than the events kept.
var ErrCursor = errors.New("the cursor is out of range")

// Event is something that happened to a match.
type Event struct {
	// Cursor grows in the order in which events become visible.
	Cursor int64 `json:"-"`
	// ID is unique, also across rebuilt catalogs.
	ID    string    `json:"id"`
	Type  EventType `json:"type"`
	Time  time.Time `json:"time"`
	Match Match     `json:"match"`
}

// Emit records an event, with the match as it is now.
func (tx *Tx) Emit(event EventType, m *Match) {
	snapshot := *m.SoFar(Now())
	snapshot.Labels, snapshot.Recordings, snapshot.Progress = maps.Clone(m.Labels), slices.Clone(snapshot.Recordings), Progress{}
	snapshot.Progress.From, snapshot.Progress.Until = m.Progress.From, m.Progress.Until // the result depends on the claim
	tx.events = append(tx.events, Event{ID: rand.Text(), Type: event, Time: Now(), Match: snapshot})
	tx.Notify(TopicEvent, "")
}

func (tx *Tx) writeEvents(ctx context.Context) error {
	for _, e := range tx.events {
		if _, err := tx.put(ctx, e, `INSERT INTO events (doc, time, match_key) VALUES (?, ?, ?)`, e.Time.UnixMicro(), e.Match.Key); err != nil {
			return err
		}
	}
	return nil
}

// LastCursor returns the cursor of the latest event, or 0.
func (q Queries) LastCursor(ctx context.Context) (int64, error) {
	return q.number(ctx, `SELECT coalesce(max(id), 0) FROM events`)
}

// CursorAt returns the cursor of the latest event up to a time, or 0.
func (q Queries) CursorAt(ctx context.Context, t time.Time) (int64, error) {
	return q.number(ctx, `SELECT id FROM events WHERE time <= ? ORDER BY id DESC LIMIT 1`, t.UnixMicro())
}

// CheckCursor returns [ErrCursor] unless every event after cursor is still
// kept. 0 stands for the oldest that is.
func (q Queries) CheckCursor(ctx context.Context, cursor int64) error {
	n, err := q.number(ctx, `SELECT count(*) FROM events WHERE id = ?`, cursor)
	if err == nil && n == 0 && cursor != 0 {
		return fmt.Errorf("%w: list the matches, and watch from now on", ErrCursor)
	}
	return err
}

// Events returns up to limit events after a cursor, in order.
func (q Queries) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	return q.selectEvents(ctx, `id > ? ORDER BY id LIMIT ?`, after, limit)
}

func (q Queries) selectEvents(ctx context.Context, where string, args ...any) (events []Event, err error) {
	err = q.each(ctx, func(r *sql.Rows) error {
		e, err := scanEvent(r)
		events = append(events, e)
		return err
	}, `SELECT id, doc FROM events WHERE `+where, args...)
	return events, err
}

// scanEvent reads a row of a cursor and a doc.
func scanEvent(r *sql.Rows) (e Event, err error) {
	var text sql.RawBytes
	if err = r.Scan(&e.Cursor, &text); err == nil {
		err = json.Unmarshal(text, &e)
	}
	return e, err
}

// Prune deletes events, finished logs and node reports from before a time. It keeps the newest of those
// events, so that a cursor which has missed nothing stays valid. It also deletes the links and the memos of matches that are gone.
func (c *Catalog) Prune(ctx context.Context, before time.Time) error {
	// During a rolling upgrade, nodes of the earlier release may have deleted more.
	if err := c.forgetLeftovers(ctx); err != nil {
		return err
	}
	return c.Update(ctx, "", func(tx *Tx) error {
		for _, statement := range []string{
			`DELETE FROM links WHERE NOT EXISTS (SELECT 1 FROM matches WHERE key = links.match_key)`,
			`DELETE FROM memos WHERE match_key <> '' AND NOT EXISTS (SELECT 1 FROM matches WHERE key = memos.match_key)`,
		} {
			if _, err := tx.exec(ctx, statement); err != nil {
				return err
			}
		}
		for _, statement := range []string{
			`DELETE FROM events WHERE id < (SELECT max(id) FROM events WHERE time < ?)`,
			`DELETE FROM logs WHERE finished = 1 AND seen_time < ?`,
			`DELETE FROM nodes WHERE seen_time < ?`,
		} {
			if _, err := tx.exec(ctx, statement, before.UnixMicro()); err != nil {
				return err
			}
		}
		return nil
	})
}
