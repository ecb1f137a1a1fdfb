package recorder

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const maxPendingRuns = 256

var runIDPattern = regexp.MustCompile(`^[a-z0-9-]{8,64}$`)

func checkHello(hello *mvdv1.Hello) error {
	switch {
	case hello == nil:
		return fmt.Errorf("%w: the first message is out of order: it has no hello", wire.ErrInvalid)
	case hello.GetFirstSequence() == 0 || hello.GetFirstSequence() >= 1<<62:
		return fmt.Errorf("%w: the first sequence number is %d, and a log begins at 1", wire.ErrInvalid, hello.GetFirstSequence())
	case len(hello.GetPendingRunIds()) > maxPendingRuns:
		return fmt.Errorf("%w: the limit is %d pending runs", wire.ErrInvalid, maxPendingRuns)
	}
	for _, e := range hello.GetOpenStarts() {
		if e.GetStart() == nil || e.GetSequence() >= hello.GetFirstSequence() {
			return fmt.Errorf("%w: an open start must be a Start from before the stream's first entry", wire.ErrInvalid)
		}
	}
	for _, id := range append([]string{hello.GetRunId()}, hello.GetPendingRunIds()...) {
		if !runIDPattern.MatchString(id) {
			return fmt.Errorf(`%w: run id %.80q is not 8 to 64 characters from a-z, 0-9 and "-"`, wire.ErrInvalid, id)
		}
	}
	return catalog.CheckID("server id", hello.GetServerId())
}

// admit gives a new stream its session, and finishes the logs of the server's earlier runs.
func (r *Recorder) admit(ctx context.Context, l *link) (admitted *session, err error) {
	if err := checkHello(l.hello); err != nil {
		return nil, err
	}
	if err := r.awaitRecovery(ctx); err != nil {
		return nil, err
	}
	if err := r.confirm(ctx, l.hello.GetServerId()); err != nil {
		return nil, err
	}
	if err := r.disk.Check(); err != nil {
		return nil, err
	}
	if err := r.checkRoomForStream(ctx, l.hello); err != nil {
		return nil, err
	}
	var replaced []*catalog.Log
	makeLive := func(ctx context.Context, tx *catalog.Tx, log *catalog.Log) (err error) {
		if !l.hello.GetBackfill() {
			replaced, err = goLive(ctx, tx, log, l.hello)
		}
		return err
	}
	err = r.withSession(ctx, logID{l.hello.GetServerId(), l.hello.GetRunId()}, makeLive, func(s *session) error {
		admitted = s
		return s.attach(l)
	})
	if err != nil {
		return nil, err
	}
	for _, log := range replaced {
		if err := r.finishLog(log, endReplaced); err != nil {
			_, err = admitted.detach(l, err)
			return nil, err
		}
	}
	return admitted, nil
}

// checkRoomForStream refuses a new server's stream while the node is overloaded, since a stream costs nearly
// as much as a match. It accepts every stream that may bring frames for a match.
func (r *Recorder) checkRoomForStream(ctx context.Context, hello *mvdv1.Hello) error {
	behind := r.load.Overloaded()
	if behind == nil || hello.GetFirstSequence() > 1 || hello.GetBackfill() || len(hello.GetPendingRunIds()) > 0 {
		return nil
	}
	open, err := r.catalog.OpenMatches(ctx, hello.GetServerId())
	if err != nil || len(open) > 0 {
		return err
	}
	return r.refuse(refusedStream, hello.GetServerId(), behind)
}

// goLive marks a log as the one that its server is writing now, and returns the logs that it replaces.
func goLive(ctx context.Context, tx *catalog.Tx, log *catalog.Log, hello *mvdv1.Hello) (replaced []*catalog.Log, err error) {
	open, err := tx.OpenLogs(ctx, log.ServerID)
	if err != nil {
		return nil, err
	}
	server, err := tx.Server(ctx, log.ServerID)
	if err != nil && !errors.Is(err, catalog.ErrNotFound) {
		return nil, err
	}
	for _, other := range open {
		switch {
		case other.RunID == log.RunID:
		case server != nil && other.RunID == server.RunID && other.FirstSeen.After(log.FirstSeen):
			// Refuse the older process. Otherwise two processes with one id would keep replacing each other.
			return nil, fmt.Errorf("%w: another process that calls itself %q has connected since this one first did", ErrReplaced, log.ServerID)
		case !slices.Contains(hello.GetPendingRunIds(), other.RunID):
			replaced = append(replaced, other)
		}
	}
	for _, runID := range hello.GetPendingRunIds() {
		pending, err := logOf(ctx, tx, logID{log.ServerID, runID})
		if err != nil {
			return nil, err
		}
		pending.Finished = false
		if err := tx.PutLog(ctx, pending); err != nil {
			return nil, err
		}
	}
	return replaced, tx.PutServer(ctx, &catalog.Server{ID: log.ServerID, RunID: log.RunID, Client: clientName(hello), LastSeen: catalog.Now()})
}

func clientName(hello *mvdv1.Hello) string {
	if hello.GetClient() == "" {
		return ""
	}
	return catalog.MakeID(hello.GetClient(), "")
}

// attach makes l the session's stream. The game's state starts from the base in the stream's Hello.
func (s *session) attach(l *link) error {
	if s.link != nil {
		s.link.end(ErrReplaced)
		s.link = nil
		s.status.disconnect()
	}
	// Read the claims before the backlog arrives, or frames that a new start wants would be skipped.
	if err := s.readClaims(context.Background()); err != nil {
		return err
	}
	if err := s.game.Resume(l.hello.GetBase()); err != nil {
		s.status.setBroken(true)
		return fmt.Errorf("base: %w", err)
	}
	l.next, l.heard = l.hello.GetFirstSequence(), time.Now()
	l.acked = l.next - 1
	if l.acked > s.cutter.Handled {
		s.skipTo(l.acked)
	}
	for _, e := range l.hello.GetOpenStarts() {
		if start, err := startOf(e.GetStart()); err == nil { // an invalid start was refused when it first came
			s.cutter.Recall(e.GetSequence(), start)
		}
	}
	s.link = l
	s.status.connect(l)
	s.logger.Info("stream began", "client", clientName(l.hello), "backfill", l.hello.GetBackfill(), "firstSequence", l.next)
	return nil
}

// skipTo steps over entries that the client no longer has.
func (s *session) skipTo(sequence uint64) {
	// In a cluster, a client may drop entries that a node had received before that node was lost. With one
	// node it drops only durable entries, so missing ones mean that the spool is damaged.
	cause := demo.GapDamaged
	if s.recorder.spool.Mirrored() {
		cause = demo.GapDropped
	}
	s.lost += uint64(s.cutter.Skip(sequence, cause))
	s.game.StartAfresh()
}
