package catalog

import (
	"context"
	"errors"
	"slices"
)

// deliveryBatch is how many events one transaction looks at.
const deliveryBatch = 200

// QueueDeliveries copies new events of some types to a queue: it is [Catalog.TakeEvents] with [Tx.Deliver].
func (c *Catalog) QueueDeliveries(ctx context.Context, queue string, types []EventType) error {
	return c.TakeEvents(ctx, queue, func(tx *Tx, e *Event) error {
		if !slices.Contains(types, e.Type) {
			return nil
		}
		return tx.Deliver(ctx, queue, e)
	})
}

// TakeEvents calls take for each event that is new to a queue. It commits that once for an event, however many
// nodes call it. The first call only marks where the queue begins.
func (c *Catalog) TakeEvents(ctx context.Context, queue string, take func(*Tx, *Event) error) error {
	for more := true; more; {
		err := c.UpdateQueue(ctx, queue, func(tx *Tx) (err error) {
			more, err = tx.takeEvents(ctx, queue, take)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// UpdateQueue is [Catalog.Update] under the lock of a queue's deliveries, jobs and memos.
func (c *Catalog) UpdateQueue(ctx context.Context, queue string, fn func(*Tx) error) error {
	return c.updateJobs(ctx, queue, fn)
}

func cursorSetting(queue string) string { return "cursor of " + queue }

func (tx *Tx) takeEvents(ctx context.Context, queue string, take func(*Tx, *Event) error) (more bool, err error) {
	setting := cursorSetting(queue)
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
	for i := range events {
		if err := take(tx, &events[i]); err != nil {
			return false, err
		}
	}
	return len(events) == deliveryBatch, mark(events[len(events)-1].Cursor)
}

// Deliver copies an event to a queue, and asks for a job whose kind is the queue's name and whose key is the match's.
func (tx *Tx) Deliver(ctx context.Context, queue string, e *Event) error {
	_, err := tx.put(ctx, e, `INSERT INTO deliveries (doc, queue, match_key, event) VALUES (?, ?, ?, ?)`, queue, e.Match.Key, e.Cursor)
	if err != nil {
		return err
	}
	return tx.Enqueue(ctx, queue, e.Match.Key, Now())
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
		_, err := tx.Delivered(ctx, queue, e)
		return err
	})
}

// Delivered takes an event out of a queue, and reports whether it was still there.
func (tx *Tx) Delivered(ctx context.Context, queue string, e *Event) (bool, error) {
	n, err := tx.exec(ctx, `DELETE FROM deliveries WHERE queue = ? AND match_key = ? AND event = ?`, queue, e.Match.Key, e.Cursor)
	return n > 0, err
}

// WaitingQueues lists the queues that have events.
func (q Queries) WaitingQueues(ctx context.Context) ([]string, error) {
	return q.texts(ctx, `SELECT DISTINCT queue FROM deliveries ORDER BY queue`)
}

// DropQueue removes a queue's events, its jobs and its place among the events. It writes nothing if there is no such queue.
func (c *Catalog) DropQueue(ctx context.Context, queue string) error {
	if cursor, err := c.setting(ctx, cursorSetting(queue)); cursor == "" {
		return err
	}
	return c.UpdateQueue(ctx, queue, func(tx *Tx) error {
		for statement, name := range map[string]string{
			`DELETE FROM deliveries WHERE queue = ?`: queue,
			`DELETE FROM jobs WHERE kind = ?`:        queue,
			`DELETE FROM settings WHERE name = ?`:    cursorSetting(queue),
		} {
			if _, err := tx.exec(ctx, statement, name); err != nil {
				return err
			}
		}
		return nil
	})
}
