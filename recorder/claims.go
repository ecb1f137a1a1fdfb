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

// The functions here store the transitions of package match. Each runs in a
// transaction under its server's lock.

// insert adds a new match. Unless its id must be exact, a taken one gets a suffix.
func insert(ctx context.Context, tx *catalog.Tx, m *match.Match, exactID bool) (err error) {
	if exactID {
		err = tx.Insert(ctx, m)
	} else {
		err = tx.InsertFree(ctx, m)
	}
	tx.Emit(catalog.EventCreated, m)
	return err
}

// endClaim ends the match that is a claim's current part and, unless it only lapses, the claim.
func endClaim(ctx context.Context, tx *catalog.Tx, m *match.Match, end cut.End) error {
	if end.Lapse {
		return tx.Apply(ctx, m, func(m *match.Match) { m.Lapse(end.Reason, end.At) })
	}
	if !m.Progress.Until.IsZero() {
		return nil
	}
	return tx.ApplyToClaim(ctx, m, func(m *match.Match) { m.Stop(end.Reason, end.At) })
}

// continueClaim adds a part to a claim whose current one takes no more recordings.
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

// numberRecording gives a number to a claim's next recording, and returns the
// match that takes it. The caller saves that.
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

// declareLost gives a number to a recording of which no frame came, and names it as lost.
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

// announce follows a change that no session made. It tells the server's
// sessions, and seals the matches that do not have to wait for them.
func announce(ctx context.Context, tx *catalog.Tx, serverID string) error {
	tx.Notify(catalog.TopicServer, serverID)
	return tx.Seal(ctx, serverID)
}
