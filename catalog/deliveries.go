package catalog

import (
	"context"
	"errors"
	"slices"
)

// deliveryBatch is how many events one transaction looks at.
const deliveryBatch = 200

// QueueDeliveries copies new events of some types to a queue. For each it asks for a job, whose kind is the
// queue's name and whose key is the match's. An event is queued once, however many nodes call this. The first
// call only marks where the queue begins.
func (c *Catalog) QueueDeliveries(ctx context.Context, queue string, types []EventType) error {
	for more := true; more; {
		err := c.updateJobs(ctx, queue, func(tx *Tx) (err error) {
			more, err = tx.queueDeliveries(ctx, queue, types)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) queueDeliveries(ctx context.Context, queue string, types []EventType) (more bool, err error) {
	setting := "cursor of " + queue
	mark := func(cursor int64) error {
		_, err := tx.put(ctx, cursor, `INSERT INTO settings (value, name) VALUES (?, ?)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, setting)
		return err
	}
	cursor, err := doc[int64](ctx, tx.Queries, setting, `SELECT value FROM settings WHERE name = ?`, setting)
	if errors.Is(err, ErrNotFound) {
		last, err := tx.LastCursor(ctx)
		if err != nil {
			return false, err
		}
		return false, mark(last)
	} else if err != nil {
		return false, err
	}
	events, err := tx.Events(ctx, *cursor, deliveryBatch)
	if err != nil || len(events) == 0 {
		return false, err
	}
	for _, e := range events {
		if !slices.Contains(types, e.Type) {
			continue
		}
		_, err := tx.put(ctx, e, `INSERT INTO deliveries (doc, queue, match_key, event) VALUES (?, ?, ?, ?)`, queue, e.Match.Key, e.Cursor)
		if err != nil {
			return false, err
		}
		if err := tx.Enqueue(ctx, queue, e.Match.Key, Now()); err != nil {
			return false, err
		}
	}
	return len(events) == deliveryBatch, mark(events[len(events)-1].Cursor)
}

// NextDelivery returns a match's oldest event in a queue, or [ErrNotFound].
func (q Queries) NextDelivery(ctx context.Context, queue, matchKey string) (*Event, error) {
	cursor, err := q.number(ctx, `SELECT coalesce(min(event), 0) FROM deliveries WHERE queue = ? AND match_key = ?`, queue, matchKey)
	if err != nil {
		return nil, err
	}
	e, err := doc[Event](ctx, q, "delivery", `SELECT doc FROM deliveries WHERE queue = ? AND match_key = ? AND event = ?`, queue, matchKey, cursor)
	if err != nil {
		return nil, err
	}
	e.Cursor = cursor
	// Another node may have queued the event just as its match was being deleted.
	gone, err := q.gone(ctx, matchKey)
	if gone {
		e.Match.DropPlayers()
	}
	return e, err
}

// RemoveDelivery takes an event out of a queue.
func (c *Catalog) RemoveDelivery(ctx context.Context, queue string, e *Event) error {
	return c.updateJobs(ctx, queue, func(tx *Tx) error {
		_, err := tx.exec(ctx, `DELETE FROM deliveries WHERE queue = ? AND match_key = ? AND event = ?`, queue, e.Match.Key, e.Cursor)
		return err
	})
}
