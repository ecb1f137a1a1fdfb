package recorder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	// A stream that is catching up is synced and acknowledged sooner: after this
	// many bytes of packets, or this many entries.
	syncBytes, syncEntries = 256 << 10, 1024
	// maxNotices bounds the console lines in one acknowledgement. More are dropped.
	maxNotices = 16
)

var (
	errStopping = fmt.Errorf("%w: the node is stopping", ErrUnavailable)
	errSilent   = fmt.Errorf("%w: the stream was silent for the whole grace time after a stop", ErrUnavailable)
)

// Conn is a stream after its first message. Recv and Send are each called by one goroutine at a time, and Recv
// must return once Stream has.
type Conn interface {
	// Recv returns io.EOF when the client says that its run is over. The
	// recorder keeps nothing of a message beyond the next call.
	Recv() (*mvdv1.StreamFramesRequest, error)
	Send(*mvdv1.StreamFramesResponse) error
}

// link connects one stream to its session.
type link struct {
	hello *mvdv1.Hello
	began time.Time     // when that arrived
	wake  chan struct{} // asks for a sync before it is due
	ended chan error    // the first reason to end the stream

	// The session's lock guards the rest.
	next    uint64 // the sequence number that must come next
	acked   uint64
	heard   time.Time
	untimed bool // the latest message lacks its clock reading or its capture times
	notices []string
}

func (l *link) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *link) end(cause error) {
	select {
	case l.ended <- cause:
	default:
	}
}

// Stream records a game server's log. first is the stream's first message. It returns nil once the game server
// has quit and all its entries are durable.
func (r *Recorder) Stream(ctx context.Context, first *mvdv1.StreamFramesRequest, conn Conn) error {
	if err := r.beginStream(); err != nil {
		return err
	}
	defer r.streams.Done()
	acks := newSender(conn)
	defer acks.close()

	l := &link{hello: first.GetHello(), began: time.Now(), wake: make(chan struct{}, 1), ended: make(chan error, 1)}
	s, err := r.admit(ctx, l)
	if err != nil {
		return err
	}
	r.streamCount.Add(1)
	defer r.streamCount.Add(-1)

	go func() {
		err := s.receive(l, first, l.began)
		for err == nil {
			var request *mvdv1.StreamFramesRequest
			if request, err = conn.Recv(); err == nil && request.GetHello() != nil {
				err = fmt.Errorf("%w: a hello is out of order: only the first message has one", wire.ErrInvalid)
			} else if err == nil {
				err = s.receive(l, request, time.Now())
			}
		}
		l.end(err)
	}()

	last, err := s.detach(l, r.acknowledge(ctx, s, l, acks))
	if last != nil {
		_ = acks.send(last) // a client that misses it resends
	}
	return err
}

func (r *Recorder) beginStream() error {
	r.gate.RLock()
	defer r.gate.RUnlock()
	select {
	case <-r.stopping:
		return errStopping
	default:
		r.streams.Add(1)
		return nil
	}
}

// acknowledge syncs and acknowledges until there is a reason to end the stream.
func (r *Recorder) acknowledge(ctx context.Context, s *session, l *link, acks *sender) error {
	var next time.Time // when the timer runs out, or zero if it is not set
	timer := time.NewTimer(syncInterval)
	defer timer.Stop()
	for due := time.Now(); ; {
		ack, following, err := s.sync(l)
		if err != nil {
			return err
		}
		r.load.Syncs.Note(time.Since(due))
		if err := acks.send(ack); err != nil {
			return err
		}
		if next.IsZero() {
			next = following
			timer.Reset(time.Until(next))
		}
		select {
		case <-timer.C:
			due, next = next, time.Time{}
		case <-l.wake:
			due = time.Now()
		case err := <-l.ended:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-r.stopping:
			return errStopping
		}
	}
}

// serve runs fn under the session's lock, if l is still its stream.
func (s *session) serve(l *link, fn func() error) error {
	return s.locked(func() error {
		switch {
		case s.dead != nil:
			return s.dead
		case s.link != l:
			return ErrReplaced
		}
		return s.closeIfBroken(fn())
	})
}

// receive handles one message. The clock is read as of the message's arrival. Using the present time would
// make entries that waited for the lock seem newer than they are.
func (s *session) receive(l *link, request *mvdv1.StreamFramesRequest, arrived time.Time) error {
	return s.serve(l, func() error {
		entries := request.GetEntries()
		l.heard = later(l.heard, arrived)
		l.untimed = request.GetClockUs() == 0 || len(entries) > 0 && entries[0].GetCapturedUs() == 0
		s.clock.observe(request, arrived)
		defer s.publish(request.GetBacklog())
		for _, e := range entries {
			if err := s.entry(e); err != nil {
				return fmt.Errorf("entry %d: %w", e.GetSequence(), err)
			}
			if s.writer != nil && s.writer.Buffered() >= syncBytes {
				if err := s.writer.Flush(); err != nil {
					return err
				}
				l.nudge()
			}
		}
		if l.next-l.acked > syncEntries {
			l.nudge()
		}
		return nil
	})
}

// sync takes in what has changed in the catalog, syncs the spool, and returns
// the acknowledgement and the time for the next sync.
func (s *session) sync(l *link) (ack *mvdv1.StreamFramesResponse, next time.Time, err error) {
	err = s.serve(l, func() error {
		next = s.recorder.nextSync(l.heard, s.batchTime())
		if err := s.refresh(); err != nil {
			return err
		}
		if err := s.poll(); err != nil {
			return err
		}
		if s.writer != nil {
			if err := s.writer.Flush(); err != nil {
				return err
			}
		}
		s.notePlayers()
		ack = s.acknowledgement(l)
		if s.keepsAStopWaiting(l.heard) {
			return errSilent
		}
		return nil
	})
	return ack, next, err
}

func (s *session) acknowledgement(l *link) *mvdv1.StreamFramesResponse {
	received, durable := s.cutter.Handled, s.cutter.Handled
	if s.writer != nil {
		received, durable = s.writer.Marks()
		received, durable = max(received, s.log.Handled), max(durable, s.log.Handled)
	}
	carried := l.next - 1
	ack := &mvdv1.StreamFramesResponse{Received: min(received, carried), Durable: min(durable, carried), MatchId: s.runningID(), Notices: l.notices}
	ack.BatchMs = uint32(s.batchTime().Milliseconds())
	if !s.oldestUnsynced.IsZero() {
		s.recorder.metrics.ackDelay.Observe(time.Since(s.oldestUnsynced).Seconds())
	}
	l.acked, l.notices, s.oldestUnsynced, s.durable = ack.GetReceived(), nil, time.Time{}, durable
	s.publish(s.unsent)
	return ack
}

// runningID returns the id of the match that the log is in, unless that has ended.
func (s *session) runningID() string {
	if m := s.cutter.Current(); m != nil && !m.Ended() {
		return m.ID
	}
	return ""
}

// tell adds a line for the game's console.
func (s *session) tell(line string) {
	if line != "" && s.link != nil && len(s.link.notices) < maxNotices {
		s.link.notices = append(s.link.notices, text.Printable(line))
		s.link.nudge()
	}
}

// detach ends a stream for a cause. It returns the last acknowledgement, if
// there is one, and what to tell the client.
func (s *session) detach(l *link, cause error) (ack *mvdv1.StreamFramesResponse, result error) {
	err := s.serve(l, func() (err error) {
		switch {
		case errors.Is(cause, io.EOF):
			cause, err = nil, s.finish(endQuit)
		case errors.Is(cause, errSilent):
			err = s.finish(endGone)
		default:
			err = s.suspend(cause)
		}
		if err != nil {
			return err
		}
		ack, s.link = s.acknowledgement(l), nil
		s.status.disconnect()
		if s.log.Finished {
			s.closeLocked(errSuperseded)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if cause == nil {
		s.logger.Info("stream ended with its run")
	} else {
		s.logger.Info("stream ended", "cause", cause)
	}
	return ack, cause
}

// suspend keeps the session for the client's return. In a cluster it uploads the spool, so that any node can
// go on.
func (s *session) suspend(cause error) error {
	s.status.setBroken(isPermanentRefusal(cause))
	if s.writer == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storePatience/3)
	defer cancel()
	if err := s.writer.MakeDurable(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil // the upload goes on
}

// isPermanentRefusal reports whether a client that resends will be refused again.
func isPermanentRefusal(err error) bool {
	return errors.Is(err, wire.ErrInvalid) || errors.Is(err, catalog.ErrInvalid) ||
		errors.Is(err, catalog.ErrExists) || errors.Is(err, ErrBusy)
}
