// Package netfault is a TCP proxy on loopback that fails in the ways networks do.
package netfault

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
)

// inFlight bounds the reads that one direction holds back for a delay.
const inFlight = 256

type mode int

const (
	passing mode = iota
	refusing
	swallowing
)

// Proxy passes connections to Addr on to a target. Its methods are safe for concurrent use.
type Proxy struct {
	Addr string

	delay    atomic.Int64
	accepted atomic.Int64
	sent     atomic.Int64

	mu     sync.Mutex
	target string
	mode   mode
	links  map[*link]struct{}
}

// link is one client's connection and its way to the target.
type link struct {
	silent atomic.Bool
	cut    context.CancelFunc
}

// Start starts a proxy in front of target, a loopback address.
func Start(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{Addr: testbed.FreeAddr(t), target: target, links: map[*link]struct{}{}}
	listener, err := net.Listen("tcp", p.Addr)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		p.Refuse()
		_ = listener.Close()
		running.Wait()
	})
	return p
}

// Cut resets the open connections. New ones are not affected.
func (p *Proxy) Cut() { p.each(func(l *link) { l.cut() }) }

// HalfOpen makes the open connections go silent for good: nothing more crosses them, not even
// the news that one end has closed. New ones are not affected.
func (p *Proxy) HalfOpen() { p.each(func(l *link) { l.silent.Store(true) }) }

// Refuse is Cut for the open connections, and for each new one until Restore.
func (p *Proxy) Refuse() {
	p.setMode(refusing)
	p.Cut()
}

// Blackhole is HalfOpen for the open connections, and for each new one until Restore.
func (p *Proxy) Blackhole() {
	p.setMode(swallowing)
	p.HalfOpen()
}

// Delay adds latency in each direction, until Restore.
func (p *Proxy) Delay(d time.Duration) { p.delay.Store(int64(d)) }

// Restore lets new connections through again, and ends any delay.
func (p *Proxy) Restore() {
	p.setMode(passing)
	p.Delay(0)
}

// SetTarget sends new connections elsewhere, as a load balancer would.
func (p *Proxy) SetTarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Connections returns how many connections have arrived, refused ones included.
func (p *Proxy) Connections() int { return int(p.accepted.Load()) }

// Sent returns how many bytes have gone from clients to the target.
func (p *Proxy) Sent() int64 { return p.sent.Load() }

func (p *Proxy) setMode(m mode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = m
}

func (p *Proxy) each(do func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		do(l)
	}
}

func (p *Proxy) serve(client net.Conn) {
	ctx, cut := context.WithCancel(context.Background())
	defer cut()
	context.AfterFunc(ctx, func() { reset(client) })
	l := &link{cut: cut}

	p.mu.Lock()
	p.links[l] = struct{}{}
	target, mode := p.target, p.mode
	p.mu.Unlock()
	p.accepted.Add(1)
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.links, l)
	}()

	if mode == swallowing {
		<-ctx.Done()
	}
	if mode != passing {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { reset(server) })

	var both sync.WaitGroup
	both.Go(func() { p.forward(ctx, l, server, client, &p.sent) })
	both.Go(func() { p.forward(ctx, l, client, server, new(atomic.Int64)) })
	both.Wait()
	// Both ends are done: close gently, so that what is still queued arrives.
	_, _ = client.Close(), server.Close()
}

type chunk struct {
	data []byte
	due  time.Time
}

// forward carries one direction of a link, until that direction ends or the link is cut.
func (p *Proxy) forward(ctx context.Context, l *link, to, from net.Conn, count *atomic.Int64) {
	chunks := make(chan chunk, inFlight)
	go func() {
		defer close(chunks)
		buf := make([]byte, 32<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			select {
			case chunks <- chunk{bytes.Clone(buf[:n]), time.Now().Add(time.Duration(p.delay.Load()))}:
			case <-ctx.Done():
				return
			}
		}
	}()

	for c := range chunks {
		select {
		case <-time.After(time.Until(c.due)):
		case <-ctx.Done():
			return
		}
		if l.silent.Load() || ctx.Err() != nil {
			break
		}
		n, err := to.Write(c.data)
		count.Add(int64(n))
		if err != nil && !l.silent.Load() {
			l.cut()
		}
	}
	if l.silent.Load() {
		<-ctx.Done()
		return
	}
	if tcp, ok := to.(*net.TCPConn); ok && ctx.Err() == nil {
		_ = tcp.CloseWrite()
	}
}

func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
