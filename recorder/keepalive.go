package recorder

import (
	"sync"
	"time"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	// keepAliveAfter is much shorter than the silence that makes a client reconnect.
	keepAliveAfter = 1500 * time.Millisecond
	// maxStall is how long a node may repeat an acknowledgement. After that it lets the client time out.
	maxStall = 30 * time.Second
)

// sender sends a stream's acknowledgements. While the session waits for a slow disk or database, it repeats
// the last one. Otherwise all clients would reconnect, which only adds to the load.
type sender struct {
	conn  Conn
	timer *time.Timer

	mu     sync.Mutex
	last   *mvdv1.StreamFramesResponse
	sent   time.Time
	closed bool
}

func newSender(conn Conn) *sender {
	s := &sender{conn: conn, sent: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(keepAliveAfter, s.repeat)
	return s
}

func (s *sender) send(ack *mvdv1.StreamFramesResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.sent = ack, time.Now()
	s.timer.Reset(keepAliveAfter)
	return s.conn.Send(ack)
}

func (s *sender) repeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || time.Since(s.sent) > maxStall {
		return
	}
	s.timer.Reset(syncInterval)
	// The next real send meets the same error.
	_ = s.conn.Send(&mvdv1.StreamFramesResponse{Durable: s.last.GetDurable(), Received: s.last.GetReceived(), MatchId: s.last.GetMatchId(), BatchMs: s.last.GetBatchMs()})
}

func (s *sender) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.timer.Stop()
}
