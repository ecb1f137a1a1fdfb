package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder/internal/cut"
)

// refreshPatience limits a read of the catalog. It is shorter than the silence that makes a client reconnect.
const refreshPatience = 2 * time.Second

// A change edits the matches and the log inside the transaction of a commit.
type change func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) error

// commit syncs the spool, and then saves the next state and a change, which may be nil, in the catalog. The
// session's memory takes the next state only if both succeed.
func (s *session) commit(next cut.State, change change) error {
	log := withState(s.log, next)
	if s.writer != nil {
		if err := withPatience(s.writer.MakeDurable); err != nil {
			return err
		}
		log.Spooled = s.writer.Position().Sequence
	}
	var listedIn *match.Match
	var claims []*match.Match
	err := s.update(context.Background(), func(ctx context.Context, tx *catalog.Tx) (err error) {
		if err := s.checkOwner(ctx, tx.Queries); err != nil {
			return err
		}
		if listedIn, err = s.settleRecording(ctx, tx, next.Recording); err != nil {
			return err
		}
		if change != nil {
			if err := change(ctx, tx, &log); err != nil {
				return err
			}
		}
		if err := cmp.Or(tx.PutLog(ctx, &log), tx.Seal(ctx, s.id.server)); err != nil {
			return err
		}
		claims, err = claimsOn(ctx, tx.Queries, &log)
		return err
	})
	if err != nil {
		return err
	}
	if listed := s.log.Unlisted; listedIn != nil {
		s.sighted = s.game.Players
		s.tell(fmt.Sprintf("recording %q", listedIn.ID))
		s.logger.Info("recording began", "match", listedIn.ID, "recording", listed.Number, "map", listed.Map)
	}
	if !next.Recording {
		s.releaseWriter()
	}
	next.In = log.MatchKey
	s.log, s.cutter.State = log, next
	s.cutter.SetClaims(claims)
	return nil
}

// settleRecording adds the open recording to its match once it has frames, and then returns that match. It
// queues a recording that has been closed for the store.
func (s *session) settleRecording(ctx context.Context, tx *catalog.Tx, staysOpen bool) (listedIn *match.Match, err error) {
	listing := s.log.Unlisted != nil && s.writer != nil
	if s.log.Recording == 0 || staysOpen && !listing {
		return nil, nil
	}
	m, err := tx.MatchByKey(ctx, s.log.MatchKey)
	if errors.Is(err, catalog.ErrNotFound) && !staysOpen {
		return nil, nil // the match was already final in the store, and has been deleted since
	} else if err != nil {
		return nil, err
	}
	if listing {
		var events []catalog.EventType
		if len(m.Recordings) == 0 {
			events = append(events, catalog.EventStarted)
			tx.Notify(catalog.TopicServer, s.id.server) // StartMatch waits for it
		}
		m.Record(*s.log.Unlisted)
		m.AddSightings(s.playersSince(nil))
		listedIn, err = m, tx.Save(ctx, m, events...)
	}
	if err == nil && !staysOpen {
		err = tx.CloseRecording(ctx, m, s.log.Recording)
	}
	return listedIn, err
}

// withState copies a state of the cutter into the log that the catalog keeps.
func withState(log catalog.Log, s cut.State) catalog.Log {
	log.Handled, log.Captured, log.Horizon, log.MatchKey, log.GameState = s.Handled, s.At, s.Horizon, s.In, s.Map
	log.Gap, log.Counted, log.LastStart, log.HadHumans, log.Behind = s.Gap, s.Counted, s.LastStart, s.HadHumans, s.Behind
	log.Automatic, log.Missed, log.Waiting, log.Unlisted, log.Dormant = s.Automatic, s.Missed, s.Waiting, nil, false
	if !s.Recording {
		log.Recording, log.GameState, log.Spooled = 0, 0, 0
	}
	return log
}

func stateOf(log *catalog.Log) cut.State {
	return cut.State{
		Handled: log.Handled, At: log.Captured, Horizon: log.Horizon, In: log.MatchKey, Recording: log.Recording != 0, Map: log.GameState,
		Gap: log.Gap, Counted: log.Counted, LastStart: log.LastStart, HadHumans: log.HadHumans, Behind: log.Behind,
		Automatic: log.Automatic, Missed: log.Missed, Waiting: log.Waiting,
	}
}

// upgradeState works out the parts of the state that catalog schema 1 did not save.
func upgradeState(c *cut.Cutter, log *catalog.Log) {
	c.At, c.LastStart, c.HadHumans = log.Horizon, log.Handled, log.Dormant
	if m := c.Current(); log.Dormant || m != nil && m.Origin == match.OriginAutomatic {
		c.Automatic = &match.Start{Origin: match.OriginAutomatic}
	}
}

// refresh reads what bots and admins have done to the server's matches. If the database is down while a
// recording is open, recording goes on and the read is tried again later. With no recording open it fails,
// since the session could otherwise acknowledge frames that an unread start asks for.
func (s *session) refresh() error {
	if !s.stale.Swap(false) {
		return nil
	}
	if s.writer == nil {
		return s.readClaims(context.Background())
	}
	ctx, cancel := context.WithTimeout(context.Background(), refreshPatience)
	defer cancel()
	err := s.readClaims(ctx)
	if errors.Is(err, catalog.ErrUnavailable) {
		s.stale.Store(true)
		return nil
	}
	return err
}

func (s *session) readClaims(ctx context.Context) error {
	q, log := s.recorder.catalog.Queries, withState(s.log, s.cutter.State)
	if err := s.checkOwner(ctx, q); err != nil {
		return err
	}
	claims, err := claimsOn(ctx, q, &log)
	if err == nil {
		s.cutter.SetClaims(claims)
	}
	return err
}

// claimsOn reads the claims that concern a log, in the order of [cut.Cutter.Claims].
func claimsOn(ctx context.Context, q catalog.Queries, log *catalog.Log) (claims []*match.Match, err error) {
	if log.Horizon.IsZero() {
		return nil, nil
	}
	has := func(key string) bool {
		return slices.ContainsFunc(claims, func(m *match.Match) bool { return m.SharesClaim(key) })
	}
	wanted, err := q.Wanted(ctx, log.ServerID, log.Horizon)
	if err != nil {
		return nil, err
	}
	for _, m := range wanted {
		if has(m.Key) {
			continue
		}
		parts, err := q.Parts(ctx, m)
		if err != nil {
			return nil, err
		}
		claims = append(claims, match.Current(parts))
	}
	slices.SortStableFunc(claims, func(a, b *match.Match) int { return a.ClaimStart().Compare(b.ClaimStart()) })
	if log.MatchKey == "" || has(log.MatchKey) {
		return claims, nil
	}
	own, err := currentPart(ctx, q, log.MatchKey)
	if own != nil {
		claims = append(claims, own)
	}
	return claims, err
}

// currentPart returns the current part of a match's claim, or nil if the match has been deleted.
func currentPart(ctx context.Context, q catalog.Queries, key string) (*match.Match, error) {
	m, err := q.MatchByKey(ctx, key)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parts, err := q.Parts(ctx, m)
	if err != nil {
		return nil, err
	}
	return match.Current(parts), nil
}
