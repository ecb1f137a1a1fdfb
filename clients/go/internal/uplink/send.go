package uplink

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	heartbeatInterval = time.Second
	// messageSize ends a message. gRPC takes a buffer of 1 MiB for any above
	// 32 KiB, which a fleet that is catching up cannot afford.
	messageSize = 24 << 10
)

var (
	heartbeat = Body(protowire.AppendBytes(protowire.AppendVarint(nil, wire.TagHeartbeat), nil))
	buffers   = sync.Pool{New: func() any { return new([]byte) }}
)

// send is the sending side of one stream.
func (l *Log) send(ctx context.Context, stream frameStream) error {
	hello, err := l.hello()
	if err != nil {
		return err
	}
	if err := stream.Send(hello); err != nil {
		return err
	}
	interval := wire.ShortestBatch
	batch := time.NewTicker(interval)
	defer batch.Stop()
	for lastSent := time.Now(); ; {
		buffer := buffers.Get().(*[]byte)
		request, done := l.nextMessage(buffer, time.Since(lastSent) >= heartbeatInterval)
		if request != nil {
			err, lastSent = stream.Send(request), time.Now()
		}
		buffers.Put(buffer) // Send has copied it
		switch {
		case err != nil:
			return err
		case done:
			return stream.CloseSend()
		case request.GetBacklog() > 0:
			continue
		}
		if allowed := wire.BatchTime(l.lastAck.Load()); allowed != interval {
			interval = allowed
			batch.Reset(interval)
		}
		select {
		case <-batch.C:
		case <-l.hurry:
		case <-ctx.Done():
			return nil
		}
	}
}

// hello begins a stream at the oldest kept entry.
func (l *Log) hello() (*mvdv1.StreamFramesRequest, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	base, err := l.config.State.Base()
	if err != nil {
		return nil, err
	}
	l.streaming, l.sent = true, l.forgotten
	return &mvdv1.StreamFramesRequest{
		Hello: &mvdv1.Hello{
			ServerId:      l.config.ServerID,
			RunId:         l.runID,
			FirstSequence: l.forgotten + 1,
			Base:          base,
			OpenStarts:    l.config.State.OpenStarts(),
			Client:        l.config.Client,
		},
		ClockUs: l.clock(),
		Backlog: uint64(len(l.entries)),
	}, nil
}

// nextMessage returns the entries that are next to go, or a heartbeat if one is
// due, or nil. It also reports whether that completes a closed log.
func (l *Log) nextMessage(buffer *[]byte, heartbeatDue bool) (request *mvdv1.StreamFramesRequest, done bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	raw, now := (*buffer)[:0], l.clock()
	for l.sent < l.last() && len(raw) < messageSize {
		raw = appendEntry(raw, l.sent+1, l.entries[l.sent-l.forgotten])
		l.sent++
	}
	if len(raw) == 0 && heartbeatDue {
		beat := entry{body: heartbeat, captured: now}
		if l.lost > 0 {
			// A later time would let a match stop as if it had missed nothing.
			beat.captured = l.lostSince
		}
		raw = appendEntry(raw, l.sent, beat)
	}
	*buffer, l.fresh = raw, 0
	if len(raw) > 0 {
		request = &mvdv1.StreamFramesRequest{ClockUs: now, Backlog: l.last() - l.sent}
		// Unknown fields are sent as they are, which spares encoding entries again.
		request.ProtoReflect().SetUnknown(raw)
	}
	return request, l.closing && l.sent == l.last()
}

// appendEntry appends one element of a request's entries.
func appendEntry(dst []byte, sequence uint64, e entry) []byte {
	head := make([]byte, 0, 32)
	head = appendVarint(head, wire.TagSequence, sequence)
	head = appendVarint(head, wire.TagCaptured, uint64(e.captured))
	head = appendVarint(head, wire.TagLost, uint64(e.lost))
	dst = protowire.AppendVarint(dst, wire.TagEntries)
	dst = protowire.AppendVarint(dst, uint64(len(head)+len(e.body)))
	return append(append(dst, head...), e.body...)
}

func appendVarint(dst []byte, tag, v uint64) []byte {
	if v == 0 {
		return dst
	}
	return protowire.AppendVarint(protowire.AppendVarint(dst, tag), v)
}
