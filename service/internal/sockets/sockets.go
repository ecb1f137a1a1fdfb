// Package sockets keeps connections that do nothing from using up a process's
// file descriptors.
//
// Who is connecting cannot be known before a call arrives, so no connection is
// refused. Once there are too many, each new one takes the place of the one that
// has been without a call for longest.
package sockets

import (
	"container/list"
	"net"
	"slices"
	"sync"
)

// Set is the connections of several listeners. It is safe for concurrent use.
type Set struct {
	limit   int
	evicted func(remote net.Addr)

	mu      sync.Mutex
	counted int // calls in progress that are not exempt
	// Idle connections wait in queues, oldest first: one for each listener, and
	// one for those that last had an exempt call. The longest queue gives way,
	// so a flood in one costs the others nothing.
	queues  []*list.List
	trusted *list.List
}

// NewSet returns a set in which idle connections and calls that are not exempt
// stay within limit together, as long as its user keeps those calls below it.
func NewSet(limit int, evicted func(remote net.Addr)) *Set {
	trusted := list.New()
	return &Set{limit: limit, evicted: evicted, queues: []*list.List{trusted}, trusted: trusted}
}

// Watch returns a listener whose connections belong to the set.
func (s *Set) Watch(l net.Listener) net.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := list.New()
	s.queues = append(s.queues, queue)
	return &listener{l, s, queue}
}

type listener struct {
	net.Listener
	set   *Set
	queue *list.List
}

func (l *listener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for old := l.set.surplus(); old != nil; old = l.set.surplus() {
		_ = old.Close() // its server learns of that from the next read
		l.set.evicted(old.RemoteAddr())
	}
	c := &conn{Conn: raw, listener: l}
	l.set.mu.Lock()
	defer l.set.mu.Unlock()
	c.wait(l.queue)
	return c, nil
}

// surplus returns the connection that must go to make room for one more, or nil.
func (s *Set) surplus() *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.counted
	for _, queue := range s.queues {
		taken += queue.Len()
	}
	longest := slices.MaxFunc(s.queues, func(a, b *list.List) int { return a.Len() - b.Len() })
	if taken < s.limit || longest.Len() == 0 {
		return nil
	}
	c := longest.Front().Value.(*conn) // queues hold nothing else
	c.leaveQueue()
	return c
}

// conn is guarded by its set's lock.
type conn struct {
	net.Conn
	listener *listener
	calls    int
	closed   bool
	queue    *list.List // nil unless it is idle
	place    *list.Element
}

func (c *conn) wait(queue *list.List) { c.queue, c.place = queue, queue.PushBack(c) }

func (c *conn) leaveQueue() {
	if c.queue != nil {
		c.queue.Remove(c.place)
		c.queue = nil
	}
}

func (c *conn) Close() error {
	c.listener.set.mu.Lock()
	c.closed = true
	c.leaveQueue()
	c.listener.set.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets an HTTP server deliver its refusal of a body that is still arriving.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// address leads back to its connection. The HTTP and the gRPC server both tell
// a call its local address, and neither gives it the connection itself.
type address struct {
	net.Addr
	conn *conn
}

func (c *conn) LocalAddr() net.Addr { return address{c.Conn.LocalAddr(), c} }

// Use keeps the connection with this local address open until done is called.
// An exempt call does not count towards the limit. Any other address is ignored.
func Use(local net.Addr, exempt bool) (done func()) {
	a, ok := local.(address)
	if !ok {
		return func() {}
	}
	c, s := a.conn, a.conn.listener.set
	weight, queue := 1, c.listener.queue
	if exempt {
		weight, queue = 0, s.trusted
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.leaveQueue()
	c.calls++
	s.counted += weight
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counted -= weight
		if c.calls--; c.calls == 0 && !c.closed {
			c.wait(queue)
		}
	}
}
