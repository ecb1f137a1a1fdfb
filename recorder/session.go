package recorder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/recorder/internal/cut"
	"github.com/q3mvd/mvd/recorder/internal/encode"
)

const (
	// storePatience is how long a session waits for the store of a cluster. Its client keeps the frames
	// meanwhile.
	storePatience = 6 * time.Second
	// minPreRoll covers the time that news of a start can take to reach a session.
	minPreRoll = 3 * time.Second
)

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
	log  catalog.Log // has no owner until it is loaded
	link *link       // nil between streams

	cutter cut.Cutter // a change that the catalog must know of is made only after its commit
	clock  clock
	game   encode.Game
	writer *spool.Writer // nil between recordings

	sighted []match.Player // in the open recording, as last passed on

	// For the fleet view and the metrics.
	durable, unsent, lost uint64
	frames                int
	oldestUnsynced        time.Time
}

// A permit decides whether a session may become a log's owner. It is called inside that transaction.
type permit func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) error

// withSession makes a session of this node the log's owner, and calls fn under the session's lock. It does
// neither if ctx ends first.
func (r *Recorder) withSession(ctx context.Context, id logID, may permit, fn func(*session) error) error {
	for {
		s, taken := r.sessions.get(r, id), false
		err := s.locked(func() error {
			if err := s.take(ctx, may); err != nil {
				return err
			}
			taken = true
			return s.closeIfBroken(fn(s))
		})
		if taken || !errors.Is(err, errSuperseded) {
			return err
		}
	}
}

// locked runs fn under the session's lock. A panic ends this session, and not every match on the node.
func (s *session) locked(fn func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = s.closeIfBroken(errors.New("an internal error"))
		}
	}()
	return fn()
}

// take makes the session the log's owner, unless it already is.
func (s *session) take(ctx context.Context, may permit) error {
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
		if log.Holder != "" { // another node may have its session
			tx.Notify(catalog.TopicServer, s.id.server)
		}
		log.Holder, log.Finished = rand.Text(), false
		return tx.PutLog(ctx, log)
	})
	switch {
	case err == nil && !loaded:
		return s.closeIfBroken(s.load(log))
	case err != nil && !loaded, errors.Is(err, errSuperseded):
		s.closeLocked(err)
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
	config := s.recorder.config
	s.log = *log
	s.cutter = cut.Cutter{State: stateOf(log), IdleLimit: config.IdleLimit, LengthLimit: config.LengthLimit}
	s.game.PreRoll.Span = max(config.MaxPreRoll, minPreRoll)
	s.status.load(log.Holder)
	if s.cutter.Claims, err = claimsOn(context.Background(), s.recorder.catalog.Queries, log); err != nil {
		return err
	}
	if log.Captured.IsZero() {
		upgradeState(&s.cutter, log)
	}
	if log.Recording == 0 {
		return nil
	}
	return s.resumeRecording()
}

// update runs a transaction to its end, unless ctx has ended already.
func (s *session) update(ctx context.Context, fn func(context.Context, *catalog.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, began := context.WithoutCancel(ctx), time.Now()
	err := s.recorder.catalog.Update(ctx, s.id.server, func(tx *catalog.Tx) error { return fn(ctx, tx) })
	if err == nil {
		s.recorder.load.Commits.Note(time.Since(began))
	}
	return err
}

func (s *session) checkOwner(ctx context.Context, q catalog.Queries) error {
	log, err := q.Log(ctx, s.id.server, s.id.run)
	if errors.Is(err, catalog.ErrNotFound) || err == nil && log.Holder != s.log.Holder {
		return errSuperseded
	}
	return err
}

// closeIfBroken closes the session after any error but a refusal. It returns the error.
func (s *session) closeIfBroken(err error) error {
	switch {
	case err == nil, isPermanentRefusal(err), errors.Is(err, ErrFull), errors.Is(err, errSilent):
		return err
	case errors.Is(err, errSuperseded), errors.Is(err, spool.ErrFenced):
		s.logger.Info("another node has taken the log")
	default:
		s.logger.Error("cannot record; the client keeps what is not acknowledged", "error", err)
		s.recorder.disk.Recheck()
	}
	if !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s.closeLocked(err)
	return err
}

// close takes the session's lock and closes it.
func (s *session) close(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeLocked(cause)
}

// closeLocked ends the session and its stream. The caller has the session's lock.
func (s *session) closeLocked(cause error) {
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
