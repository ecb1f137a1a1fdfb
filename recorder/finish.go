package recorder

import (
	"context"
	"errors"
	"slices"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
)

// ending says why nothing waits for more of a log.
type ending int

const (
	endQuit     ending = iota // the run is over, and all of it has arrived
	endReplaced               // a new run has come
	endBroken                 // the client sent what it will only send again
	endGone                   // the server stayed away for the whole grace time
)

var errMovedOn = errors.New("the log has changed hands")

// finishLog finishes a log that this node may have no session for. Unless it is
// being replaced, it leaves alone one whose client has come back since it was read.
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
			s.die(ErrReplaced)
		}
		return err
	})
	if errors.Is(err, errMovedOn) {
		return nil
	}
	return err
}

// finish ends the log's recording and its own match, so that they can be
// stored. A lost log keeps its place: if it does come back, its match is continued.
func (s *session) finish(why ending) error {
	gap := s.gap
	if why != endQuit && s.writer != nil {
		gap = &demo.Gap{Cause: demo.GapServerLost}
		if until := s.match.Progress.Until; !until.IsZero() {
			gap.Duration = max(until.Sub(s.game.lastFrame), 0)
		}
	}
	if err := s.closeWriter(gap, ""); err != nil {
		return err
	}
	s.log.Finished = true
	return s.commit(func(ctx context.Context, tx *catalog.Tx) error {
		if err := s.noteLastSeen(ctx, tx); err != nil {
			return err
		}
		if err := s.endOwnMatch(ctx, tx, why); err != nil || why != endGone {
			return err
		}
		return s.loseBotMatches(ctx, tx)
	})
}

func (s *session) endOwnMatch(ctx context.Context, tx *catalog.Tx, why ending) error {
	own := s.match
	if why == endQuit {
		s.match = nil
	}
	if own == nil || own.Origin == catalog.OriginBot {
		return nil
	}
	m, err := latest(ctx, tx.Queries, own.Key)
	switch {
	case m == nil:
		return err
	case why == endQuit:
		return end(ctx, tx, m, catalog.EndServerQuit, later(s.at, m.StartTime))
	}
	return lose(ctx, tx, m)
}

// loseBotMatches ends the matches that no other run of the server can go on with.
func (s *session) loseBotMatches(ctx context.Context, tx *catalog.Tx) error {
	logs, err := tx.OpenLogs(ctx, s.id.server)
	if err != nil || slices.ContainsFunc(logs, func(log *catalog.Log) bool { return log.RunID != s.id.run }) {
		return err
	}
	matches, err := tx.OpenMatches(ctx, s.id.server)
	for _, m := range matches {
		if m.State == catalog.StateRecording {
			if err := lose(ctx, tx, m); err != nil {
				return err
			}
		}
	}
	return err
}
