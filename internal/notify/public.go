package notify

import (
	"context"
	"errors"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

const publicQueue = "public"

// publisher is the worker that emits [catalog.EventPublic], once for each stored match, when the live delay has passed.
type publisher struct{ *Sender }

func (publisher) take(ctx context.Context, tx *catalog.Tx, e *catalog.Event) error {
	if e.Type != catalog.EventStored {
		return nil
	}
	return tx.Deliver(ctx, publicQueue, e)
}

func (p publisher) do(ctx context.Context, job catalog.Job) (again time.Time, err error) {
	e, err := p.catalog.NextDelivery(ctx, publicQueue, job.Key)
	if errors.Is(err, catalog.ErrNotFound) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	if wait := p.public.Wait(e.Match.EndTime); wait > 0 {
		return time.Now().Add(wait), nil
	}
	_, err = p.catalog.Change(ctx, &e.Match, func(tx *catalog.Tx, m *catalog.Match) error {
		first, err := tx.Delivered(ctx, publicQueue, e)
		if first {
			tx.Emit(catalog.EventPublic, m)
		}
		return err
	})
	if errors.Is(err, catalog.ErrNotFound) { // it was deleted before it became public
		err = p.catalog.RemoveDelivery(ctx, publicQueue, e)
	}
	return time.Time{}, err
}
