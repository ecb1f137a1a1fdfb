// Package relay lets unmodified game clients watch recordings. It speaks the game's own UDP
// protocol, and runs no game code: each viewer's snapshots are made from recorded frames.
//
// A packet's way in is through requests.go, for a client that is not connected, or viewer.go. Its way out is
// through send.go. matches.go reads what is watched into memory, and commands.go has what a viewer can type.
//
// One lock guards all of a [Server], so it uses about one processor at most. Nothing waits for
// a library while it holds that lock. The commands "mvd tv" and "mvd-server --tv" run one.
package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"time"

	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay/internal/camera"
	"github.com/q3mvd/mvd/relay/internal/netchan"
)

const (
	// A rest follows each round of sending. It also lets the viewers who are due at about the same time share one wake-up.
	shortestRest, longestRest = 4 * time.Millisecond, 8 * time.Millisecond
	// pollTime is how often a viewer who waits for something is looked at.
	pollTime = 50 * time.Millisecond
	// sweepTime is how often silent viewers and unwatched matches are looked for.
	sweepTime = time.Second
	// socketBuffer holds the packets of a thousand viewers through a short stall. The system may grant less.
	socketBuffer = 4 << 20
)

// Config has a relay's limits.
type Config struct {
	MaxViewers    int
	MaxPerAddress int // viewers; an IPv6 network of 64 bits counts as one address
	MaxMemory     int // bytes of recordings
}

// DefaultConfig returns the limits that suit one processor.
func DefaultConfig() Config { return Config{MaxViewers: 1000, MaxPerAddress: 8, MaxMemory: 512 << 20} }

// socket is a UDP socket, or a test's network that loses packets.
type socket interface {
	ReadFromUDPAddrPort([]byte) (int, netip.AddrPort, error)
	WriteToUDPAddrPort([]byte, netip.AddrPort) (int, error)
	Close() error
}

// Server is a relay.
type Server struct {
	config  Config
	socket  socket
	library library.Library
	log     *slog.Logger
	secret  string // of the challenges
	started time.Time
	wake    chan struct{}
	loading chan struct{} // is held while a recording's backlog is read

	ctx  context.Context // of Run
	work sync.WaitGroup

	mu       sync.Mutex
	viewers  []*viewer
	byClient map[client]*viewer
	matches  map[matchKey]*match
	featured featured
	limits   requestLimits
	swept    time.Duration

	input           netchan.Input
	scratch         camera.Scratch
	message, packet []byte
}

// Listen opens a UDP socket for a relay, at HOST:PORT.
func Listen(address string) (*net.UDPConn, error) {
	addr, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	conn, err := net.ListenUDP("udp", addr)
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(socketBuffer) // a smaller one only loses packets sooner
	_ = conn.SetWriteBuffer(socketBuffer)
	return conn, nil
}

// New returns a relay that serves a library on a socket. It starts nothing.
func New(conn *net.UDPConn, lib library.Library, config Config, log *slog.Logger) *Server {
	return newServer(conn, lib, config, log)
}

func newServer(conn socket, lib library.Library, config Config, log *slog.Logger) *Server {
	return &Server{
		config: config, socket: conn, library: lib, log: log, secret: rand.Text(), started: time.Now(),
		wake: make(chan struct{}, 1), loading: make(chan struct{}, 1), swept: -sweepTime,
		byClient: map[client]*viewer{}, matches: map[matchKey]*match{}, limits: newRequestLimits(),
	}
}

// Viewers returns how many viewers there are, with those who wait to be let in.
func (s *Server) Viewers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.viewers)
}

// now returns the time since the start, which is how the relay counts all its times.
func (s *Server) now() time.Duration { return time.Since(s.started) }

// Run serves until ctx ends. Then it sends the viewers away, and closes the socket.
func (s *Server) Run(ctx context.Context) error {
	s.ctx = ctx
	defer s.work.Wait()
	s.work.Go(s.listen)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		began := s.now()
		next := s.tick(began)
		// Even a relay that cannot keep up must read its viewers' packets. Without
		// their acknowledgements it would send whole snapshots, and fall further behind.
		time.Sleep(min(max((s.now()-began)/2, shortestRest), longestRest))
		timer.Reset(next - s.now())
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-timer.C:
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.viewers {
		s.drop(v, "the relay has stopped")
	}
	return s.socket.Close()
}

func (s *Server) listen() {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := s.socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Any other error is about one packet, such as the report that a viewer's port is closed.
		if err == nil && n <= netchan.MaxPacket {
			s.receive(buffer[:n], netip.AddrPortFrom(from.Addr().Unmap(), from.Port()))
		}
	}
}

func (s *Server) receive(packet []byte, from netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if netchan.IsRequest(packet) {
		defer s.survive(nil)
		s.request(packet, from, s.now())
	} else if qport, ok := netchan.QPort(packet); ok {
		if v := s.byClient[client{from.Addr(), qport}]; v != nil {
			defer s.survive(v)
			s.hear(v, packet, from, s.now())
		}
	}
}

// tick serves the viewers who are due, and returns when the next one is.
func (s *Server) tick(now time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now-s.swept >= sweepTime {
		s.swept = now
		s.sweepViewers(now)
		s.sweepMatches(now)
	}
	next := s.swept + sweepTime
	for _, v := range s.viewers {
		if v.due <= now {
			s.serve(v, now)
		}
		next = min(next, v.due)
	}
	return next
}

// hurry has a viewer served at once.
func (s *Server) hurry(v *viewer) {
	v.due = 0
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// survive is deferred. It keeps a bug from ending the process, which may be recording matches. v may be nil.
func (s *Server) survive(v *viewer) {
	if cause := recover(); cause != nil {
		s.log.Error("relay: panic", "error", fmt.Sprint(cause), "stack", string(debug.Stack()))
		if v != nil {
			s.remove(v)
		}
	}
}

// ask runs a call of the library in the background, and then takes its result under the lock.
func ask[T any](s *Server, call func(context.Context) (T, error), then func(T, error)) {
	const patience = 20 * time.Second
	if s.ctx.Err() != nil {
		return
	}
	s.work.Go(func() {
		defer s.survive(nil)
		ctx, cancel := context.WithTimeout(s.ctx, patience)
		defer cancel()
		result, err := call(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		then(result, err)
	})
}

// write sends a packet. One that cannot be sent counts as lost.
func (s *Server) write(packet []byte, to netip.AddrPort) {
	_, _ = s.socket.WriteToUDPAddrPort(packet, to)
}
