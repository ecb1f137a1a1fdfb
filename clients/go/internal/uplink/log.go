// Package uplink delivers a game server's log to the service, as docs/stream.md
// asks of a client: it keeps what is not durable, and resends it on a new
// stream, to the next address, after any failure.
//
// Entries come to it already encoded, so that many logs can share them.
package uplink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/internal/match"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// ErrClosed is the answer to an entry that comes after the end of the log.
var ErrClosed = errors.New("the log is closed")

// DefaultBufferSize holds about ten minutes of a 4v4 as changed words.
const DefaultBufferSize = 16 << 20

// entryOverhead is about what keeping an entry costs besides its body.
const entryOverhead = 64

// Body is an encoded Entry in which only the body is set.
type Body []byte

// Encode returns the body of an entry whose other fields are zero.
func Encode(e *mvdv1.Entry) (Body, error) { return proto.Marshal(e) }

// State keeps track of the entries that the log no longer stores, so that a new stream can start after them.
type State interface {
	// Fold takes each entry once, in order.
	Fold(sequence uint64, capturedUS int64, body Body) error
	// Base returns the state after them, or nil if no map is running.
	Base() (*mvdv1.Base, error)
	// OpenStarts returns those of them that are starts still in force.
	OpenStarts() []*mvdv1.Entry
}

// Config describes a log. The callbacks may be nil. They run on the log's own
// goroutines, and must not block.
type Config struct {
	Target     *dial.Target
	ServerID   string
	Client     string
	State      State
	BufferSize int

	// OnAck is told of each acknowledgement. Its marks can be behind earlier ones.
	// While the log waits for room, one that brings nothing new is left out.
	OnAck func(*mvdv1.StreamFramesResponse)
	// OnError is told of each failure that will be retried.
	OnError func(error)
}

// Status is a log's state at one moment.
type Status struct {
	Connected  bool
	MatchID    string
	Backlog    int
	LostFrames int
}

type entry struct {
	body     Body
	captured int64
	lost     uint32
}

// Log is one run's log. One goroutine adds entries while another calls Run.
type Log struct {
	config  Config
	runID   string
	began   time.Time
	hurry   chan struct{} // there is cause to send before the batch is due
	freed   chan struct{} // entries have been forgotten
	stopped chan struct{} // Run has returned
	lastAck atomic.Pointer[mvdv1.StreamFramesResponse]

	mu        sync.Mutex
	entries   []entry // kept, oldest first
	forgotten uint64  // the sequence number just before entries[0]
	size      int     // of entries
	received  uint64
	streaming bool   // a stream has its base, and needs every entry after sent
	sent      uint64 // the last entry given to that stream
	fresh     int    // bytes added since the last message
	lost      uint32 // frames dropped since the last entry
	lostSince int64
	closing   bool
	err       error // why the log takes no more entries
	status    Status

	// A service with no room for a start still answers each Hello, so after such a
	// refusal the log counts as connected only once it is past refusedAfter.
	waitsForRoom bool
	refusedAfter uint64 // the last entry that the service had by then
}

// New returns an empty log with a new run id.
func New(config Config) (*Log, error) {
	if err := match.CheckID("server id", config.ServerID); err != nil {
		return nil, err
	}
	if config.BufferSize <= 0 {
		config.BufferSize = DefaultBufferSize
	}
	return &Log{
		config:  config,
		runID:   strings.ToLower(rand.Text()),
		began:   time.Now(),
		hurry:   make(chan struct{}, 1),
		freed:   make(chan struct{}, 1),
		stopped: make(chan struct{}),
	}, nil
}

// clock is never zero, which on the wire stands for no reading.
func (l *Log) clock() int64 { return time.Since(l.began).Microseconds() + 1 }

// Append adds an entry, captured now, and keeps body until it is forgotten. It
// does so even if the buffer is full: ask MakeRoom or WaitRoom before a frame.
func (l *Log) Append(body Body) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	l.appendLocked(body)
	return nil
}

func (l *Log) appendLocked(body Body) {
	l.entries = append(l.entries, entry{body: body, captured: l.clock(), lost: l.lost})
	l.lost = 0
	l.size += len(body) + entryOverhead
	if l.fresh += len(body); l.fresh >= messageSize {
		signal(l.hurry)
	}
}

// Drop counts frames that will never be appended. The next entry declares them.
func (l *Log) Drop(frames int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	if l.lost == 0 {
		l.lostSince = l.clock()
	}
	l.lost += uint32(frames)
	l.status.LostFrames += frames
	return nil
}

// MakeRoom reports whether a frame fits, after giving up entries that the
// service has received but not yet made durable, if that is what it takes.
func (l *Log) MakeRoom() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	spare := l.received
	if l.streaming {
		spare = min(spare, l.sent)
	}
	for l.full() && l.forgotten < spare {
		l.forget(l.forgotten + 1)
	}
	return !l.full()
}

// WaitRoom returns once a frame fits with nothing given up, or Run has returned.
func (l *Log) WaitRoom() {
	for {
		l.mu.Lock()
		full := l.full()
		l.mu.Unlock()
		if !full {
			return
		}
		signal(l.hurry)
		select {
		case <-l.freed:
		case <-l.stopped:
			return
		}
	}
}

// Close ends the log. Run returns once the service has all of it.
func (l *Log) Close() error {
	mapEnd, err := Encode(&mvdv1.Entry{Body: &mvdv1.Entry_MapEnd{MapEnd: &mvdv1.MapEnd{}}})
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil // Run has the reason
	}
	if l.lost > 0 {
		l.appendLocked(mapEnd) // only an entry can declare the loss
	}
	l.closing, l.err = true, ErrClosed
	signal(l.hurry)
	return nil
}

// Status may be called from any goroutine.
func (l *Log) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.status
	s.Backlog = len(l.entries)
	return s
}

// Run streams the log until it is closed and delivered, the service refuses it
// for good, or ctx ends. Only the first of those returns nil.
func (l *Log) Run(ctx context.Context) error {
	err := l.deliver(ctx)
	l.mu.Lock()
	if err != nil {
		l.err = err
	}
	l.mu.Unlock()
	close(l.stopped)
	return err
}

func (l *Log) full() bool { return l.size >= l.config.BufferSize }

func (l *Log) last() uint64 { return l.forgotten + uint64(len(l.entries)) }

// forget folds the entries up to a sequence number into the state.
func (l *Log) forget(upTo uint64) {
	for l.forgotten < upTo {
		oldest := l.entries[0]
		l.entries[0], l.entries = entry{}, l.entries[1:]
		l.size -= len(oldest.body) + entryOverhead
		l.forgotten++
		if err := l.config.State.Fold(l.forgotten, oldest.captured, oldest.body); err != nil && l.err == nil {
			l.err = fmt.Errorf("entry %d: %w", l.forgotten, err)
		}
	}
	signal(l.freed)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
