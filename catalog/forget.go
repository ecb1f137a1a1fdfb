package catalog

import (
	"context"
	"database/sql"
)

// A deleted match's events stay, so that cursors remain valid and watchers and webhooks miss nothing. Only its
// players are taken out of them.

// reviewBatch is how many of an earlier release's events one transaction looks at.
const reviewBatch = 200

// forget takes the players of a match that this transaction deleted out of every copy of it.
func (tx *Tx) forget(ctx context.Context, key string) error {
	for i := range tx.events {
		if tx.events[i].Match.Key == key {
			tx.events[i].Match.DropPlayers()
		}
	}
	if err := tx.reviewEvents(ctx, `match_key IN (?, '') ORDER BY id`, key); err != nil {
		return err
	}
	return tx.forgetDeliveries(ctx, key)
}

// reviewEvents gives each selected event its match's key, and drops its players if the match is gone.
func (tx *Tx) reviewEvents(ctx context.Context, where string, args ...any) error {
	events, err := tx.selectEvents(ctx, where, args...)
	if err != nil {
		return err
	}
	for _, e := range events {
		gone, err := tx.gone(ctx, e.Match.Key)
		switch {
		case err != nil:
		case gone && e.Match.DropPlayers():
			_, err = tx.put(ctx, e, `UPDATE events SET doc = ?, match_key = ? WHERE id = ?`, e.Match.Key, e.Cursor)
		default:
			_, err = tx.exec(ctx, `UPDATE events SET match_key = ? WHERE id = ? AND match_key = ''`, e.Match.Key, e.Cursor)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) forgetDeliveries(ctx context.Context, key string) error {
	var named []Event
	err := tx.each(ctx, func(r *sql.Rows) error {
		e, err := scanEvent(r)
		if e.Match.DropPlayers() {
			named = append(named, e)
		}
		return err
	}, `SELECT DISTINCT event, doc FROM deliveries WHERE match_key = ?`, key)
	if err != nil {
		return err
	}
	for _, e := range named {
		if _, err := tx.put(ctx, e, `UPDATE deliveries SET doc = ? WHERE match_key = ? AND event = ?`, key, e.Cursor); err != nil {
			return err
		}
	}
	return nil
}

// gone reports whether no match has this key.
func (q Queries) gone(ctx context.Context, key string) (bool, error) {
	n, err := q.number(ctx, `SELECT count(*) FROM matches WHERE key = ?`, key)
	return n == 0 && err == nil, err
}

// forgetLeftovers takes the players out of the events of matches that an earlier release deleted. It writes
// nothing if there are none, so it works on a full disk.
func (c *Catalog) forgetLeftovers(ctx context.Context) error {
	for {
		n, err := c.number(ctx, `SELECT 1 FROM events WHERE match_key = '' LIMIT 1`)
		if err != nil {
			return err
		} else if n == 0 {
			break
		}
		review := func(tx *Tx) error { return tx.reviewEvents(ctx, `match_key = '' ORDER BY id LIMIT ?`, reviewBatch) }
		if err := c.Update(ctx, "", review); err != nil {
			return err
		}
	}
	keys, err := c.texts(ctx, `SELECT DISTINCT match_key FROM deliveries d WHERE NOT EXISTS (SELECT 1 FROM matches WHERE key = d.match_key)`)
	for _, key := range keys {
		if err := c.Update(ctx, "", func(tx *Tx) error { return tx.forgetDeliveries(ctx, key) }); err != nil {
			return err
		}
	}
	return err
}
