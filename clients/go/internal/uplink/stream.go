package uplink

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	silenceLimit = 4 * time.Second
	// refusalPause follows a refusal that only a person can mend.
	refusalPause = 3 * time.Second
)

type frameStream = mvdv1.RecorderService_StreamFramesClient

// deliver opens one stream after another, going round the service's addresses.
func (l *Log) deliver(ctx context.Context) error {
	var nodes []dial.Node // still to try in this round
	for rounds := 0; ; {
		var err error
		if len(nodes) == 0 {
			nodes, err = l.lookUp(ctx)
		}
		if err == nil {
			began := time.Now()
			var heard time.Time
			heard, err = l.stream(ctx, nodes[0])
			nodes = nodes[1:]
			if heard.Sub(began) > silenceLimit {
				rounds = 0 // it was healthy, so this is a new outage
			}
		}
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}

		pause := dial.Backoff.After(0)
		if len(nodes) == 0 {
			pause = dial.Backoff.After(rounds)
			rounds++
		}
		switch status.Code(err) {
		case codes.InvalidArgument, codes.AlreadyExists, codes.FailedPrecondition:
			return err
		case codes.Aborted, codes.Unauthenticated, codes.PermissionDenied:
			pause += refusalPause
		default:
		}
		if l.config.OnError != nil {
			l.config.OnError(err)
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (l *Log) lookUp(ctx context.Context) ([]dial.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	return l.config.Target.Nodes(ctx)
}

// stream carries the log to one node until that fails, or the node has it all.
// It also returns when the node was last heard from.
func (l *Log) stream(ctx context.Context, node dial.Node) (heard time.Time, err error) {
	conn, err := l.config.Target.Single(node)
	if err != nil {
		return heard, err
	}
	defer func() { _ = conn.Close() }() // fails only when closed twice

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() {
		cancel(status.Errorf(codes.Unavailable, "%s has been silent for %v", node.Addr, silenceLimit))
	})
	defer watchdog.Stop()

	stream, err := mvdv1.NewRecorderServiceClient(conn).StreamFrames(ctx)
	if err != nil {
		return heard, causeOr(ctx, err)
	}
	var sender sync.WaitGroup
	sender.Go(func() {
		// io.EOF means that the service ended the stream, and Recv has the reason.
		if err := l.send(ctx, stream); err != nil && !errors.Is(err, io.EOF) {
			cancel(err)
		}
	})
	for {
		var ack *mvdv1.StreamFramesResponse
		if ack, err = stream.Recv(); err != nil {
			break
		}
		heard = time.Now()
		watchdog.Reset(silenceLimit)
		l.acknowledge(ack)
	}
	ended := errors.Is(err, io.EOF)
	err = causeOr(ctx, err)
	cancel(nil)
	sender.Wait()

	switch delivered := l.disconnect(err); {
	case ended && delivered:
		return heard, nil
	case ended:
		return heard, status.Errorf(codes.Unavailable, "%s ended the stream before it had the whole log", node.Addr)
	}
	return heard, err
}

// causeOr prefers the reason for a cancellation to gRPC's report of it.
func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil && status.Code(err) == codes.Canceled {
		return context.Cause(ctx)
	}
	return err
}

func (l *Log) acknowledge(ack *mvdv1.StreamFramesResponse) {
	l.lastAck.Store(ack)
	l.mu.Lock()
	// What another node received counts for nothing here, so this mark may fall.
	l.received = min(ack.GetReceived(), l.sent)
	l.forget(min(ack.GetDurable(), l.sent))
	waiting := l.waitsForRoom && l.lastTaken() <= l.refusedAfter && len(l.entries) > 0
	if l.waitsForRoom = waiting; !waiting {
		l.status.Connected, l.status.MatchID = true, ack.GetMatchId()
	}
	l.mu.Unlock()
	if l.config.OnAck != nil && (!waiting || len(ack.GetNotices()) > 0) {
		l.config.OnAck(ack)
	}
}

// lastTaken returns the last entry that the service is known to have.
func (l *Log) lastTaken() uint64 { return max(l.received, l.forgotten) }

// disconnect notes why a stream ended. It reports whether the log is closed,
// with every entry durable.
func (l *Log) disconnect(cause error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if status.Code(cause) == codes.ResourceExhausted {
		l.waitsForRoom, l.refusedAfter, l.status.MatchID = true, l.lastTaken(), ""
	}
	l.streaming, l.sent, l.status.Connected = false, 0, false
	return l.closing && len(l.entries) == 0
}
