package recorder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/spool"
)

// storePatience is how long a session waits for the store of a cluster. Its
// client holds the frames meanwhile.
const storePatience = 6 * time.Second

var errSuperseded = fmt.Errorf("%w: the log has moved on without this stream", ErrUnavailable)

// logID names the log of one run of a game server.
type logID struct{ server, run string }

func idOf(log *catalog.Log) logID { return logID{log.ServerID, log.RunID} }

// session follows one log, across reconnects.
type session struct {
	recorder *Recorder
	id       logID
	logger   *slog.Logger
	stale    atomic.Bool // the catalog has news for this server
	status   status

	mu   sync.Mutex
	dead error       // why the session is over
	log  catalog.Log // has no holder until it is loaded
	link *link       // nil between streams

	handled uint64    // the last entry that has had its effect
	at      time.Time // the capture time up to which the log has been cut
	clock   clock
	game    game
	gap     *demo.Gap // to declare before the next frame

	match  *catalog.Match   // the one that the log is in, or nil
	orders []*catalog.Match // bots' matches that it has yet to reach
	writer *spool.Writer    // nil between recordings
	idle   idleness

	// For the fleet view and the metrics.
	durable, unsent, lost uint64
	frames                int
	oldestUnsynced        time.Time
}

// A claim decides, in the transaction that takes a log, whether it may be taken.
type claim func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) error

// withSession takes a log for this node, and runs fn under its session's lock.
// It does neither if ctx ends while it waits for that.
func (r *Recorder) withSession(ctx context.Context, id logID, may claim, fn func(*session) error) error {
	for {
		s := r.sessions.get(r, id)
		s.mu.Lock()
		err := s.take(ctx, may)
		retry := errors.Is(err, errSuperseded)
		if err == nil {
			err = s.judge(fn(s))
		}
		s.mu.Unlock()
		if !retry {
			return err
		}
	}
}

// take makes sure that the session is the log's holder.
func (s *session) take(ctx context.Context, may claim) error {
	if s.dead != nil {
		return errSuperseded
	}
	loaded := s.log.Holder != ""
	var log *catalog.Log
	err := s.update(ctx, func(ctx context.Context, tx *catalog.Tx) (err error) {
		if log, err = logOf(ctx, tx, s.id); err != nil {
			return err
		}
		if loaded && log.Holder != s.log.Holder {
			return errSuperseded
		}
		if err := may(ctx, tx, log); err != nil || loaded {
			return err
		}
		if log.Holder != "" && s.recorder.catalog.Shared() {
			tx.Notify(catalog.TopicServer, s.id.server)
		}
		log.Holder, log.Finished = rand.Text(), false
		return tx.PutLog(ctx, log)
	})
	switch {
	case err == nil && !loaded:
		return s.judge(s.load(log))
	case err != nil && !loaded, errors.Is(err, errSuperseded):
		s.die(err)
	}
	return err
}

// logOf returns a log from the catalog, or a new one.
func logOf(ctx context.Context, tx *catalog.Tx, id logID) (*catalog.Log, error) {
	log, err := tx.Log(ctx, id.server, id.run)
	if errors.Is(err, catalog.ErrNotFound) {
		return &catalog.Log{ServerID: id.server, RunID: id.run, FirstSeen: catalog.Now()}, nil
	}
	return log, err
}

// load goes on from what the catalog and the spool have of a log.
func (s *session) load(log *catalog.Log) (err error) {
	s.log, s.handled, s.at, s.gap = *log, log.Handled, log.Horizon, log.Gap
	s.game.ring.span = s.recorder.config.MaxPreRoll
	s.status.load(log.Holder)
	if s.match, err = latest(context.Background(), s.recorder.catalog.Queries, log.MatchKey); err != nil || log.Recording == 0 {
		return err
	}
	return s.resumeRecording()
}

// commit makes all that the session has handled durable, along with what
// change does to the catalog and to the session. change may be nil.
func (s *session) commit(change func(ctx context.Context, tx *catalog.Tx) error) error {
	if s.writer != nil {
		if err := withPatience(s.writer.Secure); err != nil {
			return err
		}
		s.log.Spooled = s.writer.Position().Sequence
	}
	return s.update(context.Background(), func(ctx context.Context, tx *catalog.Tx) error {
		if err := s.checkHolder(ctx, tx.Queries); err != nil {
			return err
		}
		if err := s.handOverRecording(ctx, tx); err != nil {
			return err
		}
		if change != nil {
			if err := change(ctx, tx); err != nil {
				return err
			}
		}
		s.log.Handled, s.log.Horizon, s.log.Gap, s.log.MatchKey = s.handled, later(s.log.Horizon, s.at), s.gap, ""
		if s.match != nil {
			s.log.MatchKey = s.match.Key
		}
		if err := tx.PutLog(ctx, &s.log); err != nil {
			return err
		}
		return seal(ctx, tx, s.id.server)
	})
}

// update runs a transaction to its end, unless ctx has ended already.
func (s *session) update(ctx context.Context, fn func(context.Context, *catalog.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, began := context.WithoutCancel(ctx), time.Now()
	err := s.recorder.catalog.Update(ctx, s.id.server, func(tx *catalog.Tx) error { return fn(ctx, tx) })
	if err == nil {
		s.recorder.load.commits.note(time.Since(began))
	}
	return err
}

func (s *session) checkHolder(ctx context.Context, q catalog.Queries) error {
	log, err := q.Log(ctx, s.id.server, s.id.run)
	if errors.Is(err, catalog.ErrNotFound) || err == nil && log.Holder != s.log.Holder {
		return errSuperseded
	}
	return err
}

// judge lets a refusal pass, and ends the session for any other error.
func (s *session) judge(err error) error {
	switch {
	case err == nil, isFatal(err), errors.Is(err, ErrFull), errors.Is(err, errSilent):
		return err
	case errors.Is(err, errSuperseded), errors.Is(err, spool.ErrFenced):
		s.logger.Info("another node has taken the log")
	default:
		s.logger.Error("cannot record; the client keeps what is not acknowledged", "error", err)
		s.recorder.health.doubt()
	}
	if !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s.die(err)
	return err
}

// die ends the session and its stream. What is durable stays so.
func (s *session) die(cause error) {
	if s.dead != nil {
		return
	}
	s.dead = cause
	if s.link != nil {
		s.link.end(cause)
	}
	s.releaseWriter()
	s.recorder.sessions.remove(s)
}

func withPatience(wait func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	return wait(ctx)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
