package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder/internal/cut"
)

// preRollPatience is how long a start waits for its pre-roll to be synced.
const preRollPatience = 3 * time.Second

// Order is a bot's request for a match.
type Order struct {
	ServerID string
	MatchID  string // made from the server's id and the time if empty
	Labels   map[string]string
	PreRoll  *time.Duration // nil for the default
	// Statement names the teams, and says who plays red.
	Statement catalog.Statement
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

	unfit := cmp.Or(r.awaitRecovery(ctx), r.disk.Check())
	var logs []*catalog.Log
	err = r.catalog.Update(ctx, order.ServerID, func(tx *catalog.Tx) (err error) {
		if logs, err = tx.OpenLogs(ctx, order.ServerID); err != nil {
			return err
		}
		running, err := tx.OpenMatches(ctx, order.ServerID)
		if err != nil {
			return err
		}
		running = slices.DeleteFunc(running, (*match.Match).Ended)
		if same, err := repeated(ctx, tx, m, order.MatchID != "", running); same != nil || err != nil {
			m = same
			return err
		}
		if unfit != nil {
			return unfit
		}
		return r.place(ctx, tx, m, order.MatchID != "", running)
	})
	if errors.Is(err, ErrFull) {
		return nil, r.refuse(refusedMatch, order.ServerID, err)
	} else if err != nil {
		return nil, err
	}
	if !m.Ended() {
		r.notes.Write(ctx, m)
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
		id = match.DefaultID(order.ServerID, now)
	}
	m := catalog.NewMatch(id, order.ServerID, catalog.OriginBot, order.Labels, now)
	m.Progress.PreRoll = preRoll
	return m, errors.Join(catalog.CheckID("match id", id), catalog.CheckLabels(order.Labels), m.Say(order.Statement, time.Time{}))
}

// repeated returns the match that an identical earlier request began, or nil.
func repeated(ctx context.Context, tx *catalog.Tx, asked *match.Match, named bool, running []*match.Match) (*match.Match, error) {
	if !named {
		for _, m := range running {
			unnamed := strings.HasPrefix(m.ID, match.DefaultID(m.ServerID, m.StartTime))
			if m.Origin == match.OriginBot && !m.Yields() && unnamed && maps.Equal(m.Labels, asked.Labels) && m.Scorebook.Teams() == asked.Scorebook.Teams() {
				return m, nil
			}
		}
		return nil, nil
	}
	m, err := tx.Match(ctx, asked.ID)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return nil, nil
	case err == nil && (m.ServerID != asked.ServerID || m.Origin != match.OriginBot):
		return nil, fmt.Errorf("match %q %w, from server %q: choose another name", m.ID, catalog.ErrExists, m.ServerID)
	}
	return m, err
}

// place adds a bot's match. It ends the matches that give way to it, and any open claim of a bot.
func (r *Recorder) place(ctx context.Context, tx *catalog.Tx, m *match.Match, exactID bool, running []*match.Match) error {
	if i := slices.IndexFunc(running, func(other *match.Match) bool { return !other.Yields() }); i >= 0 {
		return cut.Busy(running[i])
	}
	if len(running) == 0 {
		if err := r.checkRoom(ctx, tx.Queries, m.ServerID); err != nil {
			return err
		}
	}
	open, err := tx.Wanted(ctx, m.ServerID, m.StartTime)
	if err != nil {
		return err
	}
	for _, other := range append(running, open...) {
		if _, err := endCurrent(ctx, tx, other, r.endAt(other, match.EndTakenOver, m.StartTime)); err != nil {
			return err
		}
	}
	if err := insert(ctx, tx, m, exactID); err != nil {
		return err
	}
	return announce(ctx, tx, m.ServerID)
}

// endAt returns the end of a claim that stops at a time, or at the length limit if that is earlier.
func (r *Recorder) endAt(m *match.Match, reason match.EndReason, at time.Time) cut.End {
	if limit := m.ClaimStart().Add(r.config.LengthLimit); at.After(limit) {
		return cut.End{Reason: match.EndLengthLimit, At: limit}
	}
	return cut.End{Reason: reason, At: later(at, m.ClaimStart().Add(time.Microsecond))}
}

// checkRoom refuses a new match that would put the running ones at risk. The same server's matches are not
// counted: the waiting start blocks the stream that would end them.
func (r *Recorder) checkRoom(ctx context.Context, q catalog.Queries, serverID string) error {
	if err := r.load.Overloaded(); err != nil {
		return err
	}
	running, err := q.CountRunningElsewhere(ctx, serverID)
	if err == nil && running >= r.config.MaxMatches {
		return fmt.Errorf("%w: %d are running, which is the limit", ErrFull, running)
	}
	return err
}

// awaitPreRoll returns the match once it has frames, or as it is after preRollPatience.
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
func (r *Recorder) Stop(ctx context.Context, matchID string, discard bool) (*match.Match, error) {
	return r.change(ctx, matchID, func(tx *catalog.Tx, m *match.Match) (err error) {
		end := r.endAt(m, match.EndStopped, match.Now())
		switch {
		case !discard:
			err = endClaim(ctx, tx, m, end)
		case m.State.Final() && m.State != match.StateCancelled:
			return fmt.Errorf("%w: %q is %s, so delete it instead", ErrEnded, m.ID, m.State)
		case m.Hold && !m.Discarded():
			return fmt.Errorf("match %q is held: %w", m.ID, catalog.ErrHeld)
		default:
			err = tx.ApplyToClaim(ctx, m, func(m *match.Match) { m.Discard(end.At) })
		}
		if err != nil {
			return err
		}
		return announce(ctx, tx, m.ServerID)
	})
}

// Edit changes only what it names.
type Edit struct {
	Labels       map[string]string // to add or replace
	RemoveLabels []string
	Hold         *bool
	// Statement names the teams, says who plays red, or corrects a game.
	Statement catalog.Statement
}

// Update changes a match's labels, its hold or its result. The last two cover all the parts of its claim.
func (r *Recorder) Update(ctx context.Context, matchID string, edit Edit) (*match.Match, error) {
	m, err := r.edit(ctx, matchID, edit)
	if err == nil && !edit.Statement.IsEmpty() && !m.State.Final() {
		r.notes.Replace(ctx, m) // there is no manifest yet, and a correction must outlive the catalog
	}
	return m, err
}

func (r *Recorder) edit(ctx context.Context, matchID string, edit Edit) (*match.Match, error) {
	return r.change(ctx, matchID, func(tx *catalog.Tx, named *match.Match) error {
		parts, err := tx.Parts(ctx, named)
		for _, m := range parts {
			edited := *m
			edited.Labels = maps.Clone(m.Labels)
			if m == named {
				if err := edited.EditLabels(edit.Labels, edit.RemoveLabels); err != nil {
					return err
				}
				if err := edited.Say(edit.Statement, match.Now()); err != nil {
					return err
				}
			}
			if edit.Hold != nil {
				edited.Hold = *edit.Hold
			}
			if edited.Hold == m.Hold && maps.Equal(edited.Labels, m.Labels) && len(edited.Scorebook) == len(m.Scorebook) {
				continue
			}
			if err := tx.Apply(ctx, m, func(m *match.Match) { *m = edited }, catalog.EventUpdated); err != nil {
				return err
			}
		}
		return err
	})
}

// Delete removes a final match that is not held. Its files go in the background.
func (r *Recorder) Delete(ctx context.Context, matchID string) error {
	_, err := r.change(ctx, matchID, func(tx *catalog.Tx, m *catalog.Match) error { return tx.Delete(ctx, m) })
	return err
}

func (r *Recorder) change(ctx context.Context, matchID string, fn func(*catalog.Tx, *catalog.Match) error) (*catalog.Match, error) {
	_ = r.awaitRecovery(ctx) // a stop must work while the store is down
	m, err := r.catalog.Match(ctx, matchID)
	if err != nil {
		return nil, err
	}
	if m.State.Final() {
		// A restored catalog may not know of a hold, so ask the store. If that is down, edit all the same.
		asking, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = r.archive.CatchUp(asking, m)
	}
	return r.catalog.Change(ctx, m, fn)
}
