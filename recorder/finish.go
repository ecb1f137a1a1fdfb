package recorder

import (
	"context"
	"errors"
	"slices"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/recorder/internal/cut"
)

// ending is the reason why the recorder stops waiting for more of a log.
type ending int

const (
	endQuit     ending = iota // the game server quit, and all its entries have arrived
	endReplaced               // the game server has restarted, and writes a new log
	endBroken                 // the client sent an invalid entry, and would only send it again
	endGone                   // the server stayed away for the whole grace time
)

var errMovedOn = errors.New("the log has changed hands")

// finishLog finishes a log, whether or not this node has its session. It does nothing if the client has
// reconnected since the log was read, unless a new run replaces the log.
func (r *Recorder) finishLog(seen *catalog.Log, why ending) error {
	unchanged := func(_ context.Context, _ *catalog.Tx, log *catalog.Log) error {
		if log.Finished || why != endReplaced && log.Holder != seen.Holder {
			return errMovedOn
		}
		return nil
	}
	err := r.withSession(context.Background(), idOf(seen), unchanged, func(s *session) error {
		if s.link != nil && why != endReplaced {
			return nil
		}
		err := s.finish(why)
		if err == nil {
			s.closeLocked(ErrReplaced)
		}
		return err
	})
	if errors.Is(err, errMovedOn) {
		return nil
	}
	return err
}

// finish ends the log's recording and the matches that depend on it, so that they can be stored.
func (s *session) finish(why ending) error {
	e := cut.Entry{Kind: cut.Lost, At: match.Now()}
	if why == endQuit {
		e.Kind = cut.Quit
	}
	if err := s.follow(e); err != nil {
		return err
	}
	var lost []*match.Match
	err := s.commit(s.cutter.State, func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) (err error) {
		log.Finished = true
		if why == endGone {
			lost, err = s.lapseRecording(ctx, tx)
		}
		return errors.Join(err, s.noteLastSeen(ctx, tx))
	})
	if err != nil {
		return err
	}
	for _, m := range lost {
		s.recorder.noteEnd(m, match.EndServerLost)
	}
	return nil
}

// lapseRecording ends the matches that no other run of the server is recording, and returns them. Their claims
// stay open.
func (s *session) lapseRecording(ctx context.Context, tx *catalog.Tx) ([]*match.Match, error) {
	logs, err := tx.OpenLogs(ctx, s.id.server)
	if err != nil || slices.ContainsFunc(logs, func(log *catalog.Log) bool { return log.RunID != s.id.run }) {
		return nil, err
	}
	lost, err := tx.OpenMatches(ctx, s.id.server)
	lost = slices.DeleteFunc(lost, func(m *match.Match) bool { return m.Phase() != match.PhaseRecording })
	for _, m := range lost {
		if err := endClaim(ctx, tx, m, cut.End{Reason: match.EndServerLost, At: match.Now(), Lapse: true}); err != nil {
			return nil, err
		}
	}
	return lost, err
}
