package recorder

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder/internal/cut"
)

// The functions here save the phase changes that package match defines. Each is called in a transaction that
// has its server's lock.

// insert adds a new match. If its id is taken, it gets a suffix, unless the id must be exact.
func insert(ctx context.Context, tx *catalog.Tx, m *match.Match, exactID bool) (err error) {
	if exactID {
		err = tx.Insert(ctx, m)
	} else {
		err = tx.InsertFree(ctx, m)
	}
	tx.Emit(catalog.EventCreated, m)
	return err
}

// endClaim ends the current match of a claim. It ends the claim too, unless the match only lapses.
func endClaim(ctx context.Context, tx *catalog.Tx, m *match.Match, end cut.End) error {
	if end.Lapse {
		return tx.Apply(ctx, m, func(m *match.Match) { m.Lapse(end.Reason, end.At) })
	}
	if !m.Progress.Until.IsZero() {
		return nil
	}
	return tx.ApplyToClaim(ctx, m, func(m *match.Match) {
		before := m.Result()
		m.Stop(end.Reason, end.At)
		if after := m.Result(); before != nil && after != nil && before.Complete != after.Complete { // it was stored, and waited for its lost server
			tx.Emit(catalog.EventUpdated, m)
		}
	})
}

// continueClaim adds a continuation to a claim whose current match takes no more recordings.
func continueClaim(ctx context.Context, tx *catalog.Tx, last *match.Match, began time.Time) (*match.Match, error) {
	next := last.Continuation(began)
	for first, n := next.ID, len(last.AllParts())+1; ; n++ {
		next.ID = match.MakeID(first, "-"+strconv.Itoa(n))
		if err := tx.Insert(ctx, next); err == nil {
			break
		} else if !errors.Is(err, catalog.ErrExists) {
			return nil, err
		}
	}
	next.SetParts(append(last.AllParts(), match.Part{ID: next.ID, Key: next.Key}))
	if err := tx.Save(ctx, next, catalog.EventCreated); err != nil {
		return nil, err
	}
	return next, tx.Link(ctx, next)
}

// numberRecording reserves the number of a claim's next recording, and returns the match that the recording
// goes into. The caller saves that match.
func numberRecording(ctx context.Context, tx *catalog.Tx, claim *match.Match, began time.Time) (*match.Match, error) {
	m, err := currentPart(ctx, tx.Queries, claim.Key)
	switch {
	case err != nil:
		return nil, err
	case m == nil || m.Discarded():
		return nil, errClaimsChanged
	case !m.TakesRecordings():
		if m, err = continueClaim(ctx, tx, m, began); err != nil {
			return nil, err
		}
	}
	m.Progress.Numbered++
	return m, nil
}

// declareLost lists a recording as lost, because none of its frames arrived.
func declareLost(ctx context.Context, tx *catalog.Tx, claim *match.Match, at time.Time) error {
	m, err := numberRecording(ctx, tx, claim, later(at, claim.ClaimStart()))
	if errors.Is(err, errClaimsChanged) {
		return nil
	} else if err != nil {
		return err
	}
	m.MarkLost(m.Progress.Numbered)
	return tx.Save(ctx, m)
}

// announce is called after a bot, an admin or a limit has changed a server's matches. It notifies the server's
// sessions, and seals the ended matches for which no more frames can come.
func announce(ctx context.Context, tx *catalog.Tx, serverID string) error {
	tx.Notify(catalog.TopicServer, serverID)
	return tx.Seal(ctx, serverID)
}
