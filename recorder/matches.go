package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
)

// preRollPatience is how long a start waits for its pre-roll to be synced.
const preRollPatience = 3 * time.Second

// Order is a bot's request for a match.
type Order struct {
	ServerID string
	MatchID  string // made from the server's id and the time if empty
	Labels   map[string]string
	PreRoll  *time.Duration // nil for the default
}

// Start begins a match on a server, connected or not. If the server is playing,
// the pre-roll is durable when it returns. A repeated order returns the same match.
func (r *Recorder) Start(ctx context.Context, order Order) (*catalog.Match, error) {
	m, err := r.newMatch(order)
	if err != nil {
		return nil, err
	}
	changed, cancel := r.catalog.Signal(catalog.TopicServer, order.ServerID)
	defer cancel()

	diskErr := r.health.disk()
	var logs []*catalog.Log
	err = r.catalog.Update(ctx, order.ServerID, func(tx *catalog.Tx) (err error) {
		if logs, err = tx.OpenLogs(ctx, order.ServerID); err != nil {
			return err
		}
		running, err := tx.OpenMatches(ctx, order.ServerID)
		if err != nil {
			return err
		}
		running = slices.DeleteFunc(running, (*catalog.Match).Ended)
		if same, err := repeated(ctx, tx, order, running); same != nil || err != nil {
			m = same
			return err
		}
		if diskErr != nil {
			return diskErr
		}
		return r.place(ctx, tx, m, order.MatchID == "", running)
	})
	if err != nil {
		return nil, err
	}
	if m.Progress.PreRoll > 0 && len(logs) > 0 && r.mayBePlaying(order.ServerID) {
		return r.awaitPreRoll(ctx, m, changed), nil
	}
	return m, nil
}

func (r *Recorder) newMatch(order Order) (*catalog.Match, error) {
	preRoll := min(r.config.PreRoll, r.config.MaxPreRoll)
	if order.PreRoll != nil {
		preRoll = *order.PreRoll
	}
	if preRoll < 0 || preRoll > r.config.MaxPreRoll {
		return nil, fmt.Errorf("%w pre-roll %v: it must be from 0 to %v", catalog.ErrInvalid, preRoll, r.config.MaxPreRoll)
	}
	if err := catalog.CheckID("server id", order.ServerID); err != nil {
		return nil, err
	}
	id, now := order.MatchID, catalog.Now()
	if id == "" {
		id = madeID(order.ServerID, now)
	}
	m := catalog.NewMatch(id, order.ServerID, catalog.OriginBot, order.Labels, now)
	m.Progress.PreRoll = preRoll
	return m, errors.Join(catalog.CheckID("match id", id), catalog.CheckLabels(order.Labels))
}

// madeID names a match that was given no id.
func madeID(serverID string, start time.Time) string {
	return catalog.MakeID(serverID, start.UTC().Format("-20060102-150405"))
}

// repeated returns the match that the same order has begun before, or nil.
func repeated(ctx context.Context, tx *catalog.Tx, order Order, running []*catalog.Match) (*catalog.Match, error) {
	if order.MatchID == "" {
		for _, m := range running {
			if isOrder(m) && strings.HasPrefix(m.ID, madeID(m.ServerID, m.StartTime)) && maps.Equal(m.Labels, order.Labels) {
				return m, nil
			}
		}
		return nil, nil
	}
	m, err := tx.Match(ctx, order.MatchID)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return nil, nil
	case err == nil && (m.ServerID != order.ServerID || m.Origin != catalog.OriginBot):
		return nil, fmt.Errorf("match %q %w: its origin is %s, and its server %q", m.ID, catalog.ErrExists, m.Origin, m.ServerID)
	}
	return m, err
}

// place adds a bot's match, which takes over from those that yield.
func (r *Recorder) place(ctx context.Context, tx *catalog.Tx, m *catalog.Match, anyID bool, running []*catalog.Match) error {
	for _, other := range running {
		if !yields(other) {
			return busyWith(other)
		}
		if err := end(ctx, tx, other, catalog.EndTakenOver, m.StartTime); err != nil {
			return err
		}
	}
	if err := r.checkRoom(ctx, tx.Queries); err != nil {
		return err
	}
	insert := tx.Insert
	if anyID {
		insert = tx.InsertFree
	}
	if err := insert(ctx, m); err != nil {
		return err
	}
	tx.Emit(catalog.EventCreated, m)
	tx.Notify(catalog.TopicServer, m.ServerID)
	return seal(ctx, tx, m.ServerID)
}

// checkRoom refuses a new match before it can harm the running ones.
func (r *Recorder) checkRoom(ctx context.Context, q catalog.Queries) error {
	if err := r.load.check(); err != nil {
		return err
	}
	running, err := q.CountRunning(ctx)
	if err == nil && running >= r.config.MaxMatches {
		return fmt.Errorf("%w: %d are running, which is the limit", ErrFull, running)
	}
	return err
}

// awaitPreRoll returns the match once it has frames, or as it is after a while.
func (r *Recorder) awaitPreRoll(ctx context.Context, m *catalog.Match, changed <-chan struct{}) *catalog.Match {
	ctx, cancel := context.WithTimeout(ctx, preRollPatience)
	defer cancel()
	for m.State == catalog.StatePending {
		select {
		case <-ctx.Done():
			return m
		case <-changed:
		}
		if fresh, err := r.catalog.MatchByKey(ctx, m.Key); err == nil {
			m = fresh
		}
	}
	return m
}

// Stop ends a match, and any that continues it, as of now. Frames captured
// until now are still waited for. It can be repeated.
func (r *Recorder) Stop(ctx context.Context, matchID string, discard bool) (*catalog.Match, error) {
	return r.change(ctx, matchID, func(tx *catalog.Tx, m *catalog.Match) error {
		if discard && m.State.Final() && m.State != catalog.StateCancelled {
			return fmt.Errorf("%w: %q is %s, so delete it instead", ErrEnded, m.ID, m.State)
		}
		last, err := latest(ctx, tx.Queries, m.Progress.Next)
		if err != nil {
			return err
		}
		if last != nil {
			if err := stop(ctx, tx, last, discard); err != nil {
				return err
			}
		}
		return stop(ctx, tx, m, discard)
	})
}

func stop(ctx context.Context, tx *catalog.Tx, m *catalog.Match, discard bool) error {
	if !discard || m.State.Final() {
		return endFromOutside(ctx, tx, m, catalog.EndStopped)
	}
	if m.Hold && m.EndReason != catalog.EndDiscarded {
		return fmt.Errorf("match %q is held: %w", m.ID, catalog.ErrHeld)
	}
	if m.Ended() && m.EndReason != catalog.EndDiscarded {
		m.EndReason = catalog.EndDiscarded
		if err := revise(ctx, tx, m); err != nil {
			return err
		}
	}
	return endFromOutside(ctx, tx, m, catalog.EndDiscarded)
}

// Edit changes only what it names.
type Edit struct {
	Labels       map[string]string // to add or replace
	RemoveLabels []string
	Hold         *bool
}

// Update changes a match's labels or its hold.
func (r *Recorder) Update(ctx context.Context, matchID string, edit Edit) (*catalog.Match, error) {
	return r.change(ctx, matchID, func(tx *catalog.Tx, m *catalog.Match) error {
		labels, hold := maps.Clone(m.Labels), m.Hold
		for _, key := range edit.RemoveLabels {
			delete(m.Labels, key)
		}
		for key, value := range edit.Labels {
			m.SetLabel(key, value)
		}
		if edit.Hold != nil {
			m.Hold = *edit.Hold
		}
		if err := catalog.CheckLabels(m.Labels); err != nil || hold == m.Hold && maps.Equal(labels, m.Labels) {
			return err
		}
		return revise(ctx, tx, m, catalog.EventUpdated)
	})
}

// revise saves a change that the manifest must show. A manifest never changes,
// and one may be on its way to the store, so the change takes a new revision.
func revise(ctx context.Context, tx *catalog.Tx, m *catalog.Match, events ...catalog.EventType) error {
	if m.Progress.Sealed {
		m.Revision++
		if err := queueFinalize(ctx, tx, m); err != nil {
			return err
		}
	}
	return tx.Save(ctx, m, events...)
}

// Delete removes a final match that is not held. Its files go in the background.
func (r *Recorder) Delete(ctx context.Context, matchID string) error {
	_, err := r.change(ctx, matchID, func(tx *catalog.Tx, m *catalog.Match) error { return tx.Delete(ctx, m) })
	return err
}

func (r *Recorder) change(ctx context.Context, matchID string, fn func(*catalog.Tx, *catalog.Match) error) (*catalog.Match, error) {
	m, err := r.catalog.Match(ctx, matchID)
	if err != nil {
		return nil, err
	}
	return r.catalog.Change(ctx, m, fn)
}
