package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/tvcheck"
	"github.com/q3mvd/mvd/relay/internal/clienttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// capture returns a part of one of the tests' recordings, with visibility flags. An end of 0 is the recording's.
// change, which may be nil, is given each frame with its number.
func capture(t testing.TB, name string, from, to time.Duration, change func(int, *demo.Frame)) []byte {
	src := must(demo.Clip(must(demo.NewSource(testbed.Content(t, testbed.Capture(t, name+".q3raw.zst")))), from, to))
	file := new(seekableBuffer)
	w, n := must(demo.NewWriter(file, src.Header())), 0
	must(0, demo.Each(src, func(f *demo.Frame) error {
		if n++; change != nil {
			change(n-1, f)
		}
		return w.Write(f)
	}))
	must(0, w.Close())
	return file.data
}

type seekableBuffer struct {
	data []byte
	at   int
}

func (b *seekableBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[copy(b.data[b.at:], p):]...)
	b.at += len(p)
	return len(p), nil
}

func (b *seekableBuffer) Seek(offset int64, whence int) (int64, error) {
	b.at = int(offset) + [...]int{io.SeekStart: 0, io.SeekCurrent: b.at, io.SeekEnd: len(b.data)}[whence]
	return int64(b.at), nil
}

func sourceOf(file []byte) demo.Source {
	return must(demo.NewSource(bytes.NewReader(file), int64(len(file))))
}

// shelf is a library of one match. A password that is a duration is the viewer's delay.
type shelf struct {
	maps    [][]byte
	began   time.Time // when the first frame of its one map was played, or zero if the match is stored
	deleted atomic.Bool
}

type shelfPass struct {
	*shelf
	view library.View
}

func (s *shelf) Admit(_ context.Context, password string) (library.Pass, error) {
	if password == "wrong" {
		return nil, errors.New("that is no ticket")
	}
	delay, _ := time.ParseDuration(password)
	return shelfPass{s, library.View{Delay: delay}}, nil
}

func (shelfPass) Notice() string { return "" }
func (shelfPass) Check() error   { return nil }

func (p shelfPass) List(ctx context.Context) ([]library.Match, error) {
	m, err := p.Find(ctx, "")
	return []library.Match{m}, err
}

func (p shelfPass) Find(ctx context.Context, id string) (library.Match, error) {
	if id != "" && id != "the final" {
		return library.Match{}, errors.New("no such match")
	}
	return p.Refresh(ctx, library.Match{ID: "the final", Key: "key", View: p.view})
}

func (s *shelf) Refresh(_ context.Context, m library.Match) (library.Match, error) {
	if s.deleted.Load() {
		return m, library.ErrGone
	}
	m.Live, m.Maps = !s.began.IsZero(), nil
	for i, file := range s.maps {
		m.Maps = append(m.Maps, library.Map{Number: i + 1, Name: sourceOf(file).Header().Map})
	}
	return m, nil
}

func (s *shelf) Open(ctx context.Context, m library.Match, number int) (library.Recording, error) {
	src := sourceOf(s.maps[number-1])
	if !s.began.IsZero() {
		src = &bursts{Source: src, ctx: ctx, began: s.began.Add(m.View.Delay)}
	}
	return library.Opened(src, nil), nil
}

// bursts gives frames as the spool does: once a second, those that have been played.
type bursts struct {
	demo.Source
	ctx   context.Context
	began time.Time
	last  time.Duration
	told  bool
}

func (b *bursts) Next(into *demo.Frame) error {
	if wait := time.Until(b.began.Add(b.last.Truncate(time.Second) + time.Second + 50*time.Millisecond)); wait > 0 {
		if b.told = !b.told; b.told {
			return library.ErrCaughtUp
		}
		if err := retry.Sleep(b.ctx, wait); err != nil {
			return err
		}
	}
	err := b.Source.Next(into)
	b.last = into.Elapsed
	return err
}

type datagram struct {
	data []byte
	from netip.AddrPort
}

// port is one end of the rig's network.
type port struct {
	rig    *rig
	addr   netip.AddrPort
	inbox  chan datagram
	closed chan struct{}
}

func (p *port) ReadFromUDPAddrPort(into []byte) (int, netip.AddrPort, error) {
	select {
	case d := <-p.inbox:
		return copy(into, d.data), d.from, nil
	case <-p.closed:
		return 0, netip.AddrPort{}, net.ErrClosed
	}
}

func (p *port) WriteToUDPAddrPort(data []byte, to netip.AddrPort) (int, error) {
	r := p.rig
	r.mu.Lock()
	defer r.mu.Unlock()
	lag, target, d := 20*time.Millisecond, r.ports[to], datagram{bytes.Clone(data), p.addr}
	if r.random.Float64() < r.trouble {
		lag += 70 * time.Millisecond // later packets overtake it
	}
	if r.sequence++; target != nil && r.random.Float64() >= r.trouble {
		time.AfterFunc(lag+time.Duration(r.sequence%1e5), func() {
			select {
			case target.inbox <- d:
			default:
			}
		})
	}
	return len(data), nil
}

func (p *port) Read(into []byte) (int, error) {
	n, _, err := p.ReadFromUDPAddrPort(into)
	return n, err
}

func (p *port) Write(data []byte) (int, error) { return p.WriteToUDPAddrPort(data, relayAddr) }

func (p *port) Close() error {
	close(p.closed)
	return nil
}

var relayAddr = netip.MustParseAddrPort("192.0.2.1:27970")

// rig is a relay on a simulated network, in simulated time.
type rig struct {
	*Server
	t    *testing.T
	stop context.CancelFunc

	mu       sync.Mutex
	ports    map[netip.AddrPort]*port
	random   *rand.Rand
	trouble  float64 // the share of packets that are lost, and the share that come late
	sequence int     // keeps the other packets in order
}

// failOnError fails a test when the relay logs a panic.
type failOnError struct{ testing.TB }

func (f failOnError) Write(line []byte) (int, error) {
	f.Errorf("the relay logged: %s", line)
	return len(line), nil
}

func strictLog(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(failOnError{t}, &slog.HandlerOptions{Level: slog.LevelError}))
}

// simulate runs a test against a relay with a stored match of these maps.
func simulate(t *testing.T, test func(*testing.T, *rig), maps ...[]byte) {
	synctest.Test(t, func(t *testing.T) { test(t, startRig(t, &shelf{maps: maps}, DefaultConfig())) })
}

func startRig(t *testing.T, lib library.Library, config Config) *rig {
	seed := rand.Uint64()
	t.Log("seed", seed)
	r := &rig{t: t, ports: map[netip.AddrPort]*port{}, random: rand.New(rand.NewPCG(seed, 0))}
	r.Server = newServer(r.open(relayAddr), lib, config, strictLog(t))
	var running sync.WaitGroup
	var ctx context.Context
	ctx, r.stop = context.WithCancel(t.Context())
	running.Go(func() { must(0, r.Run(ctx)) })
	t.Cleanup(running.Wait)
	return r
}

func (r *rig) open(addr netip.AddrPort) *port {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ports[addr] = &port{r, addr, make(chan datagram, 256), make(chan struct{})}
	return r.ports[addr]
}

// port opens a port at an address.
func (r *rig) port(ip string) *port {
	return r.open(netip.AddrPortFrom(netip.MustParseAddr(ip), uint16(2000+len(r.ports))))
}

// join returns a viewer who has entered the first map.
func (r *rig) join(options clienttest.Options) *clienttest.Client {
	c := clienttest.Start(r.t, r.port("192.0.2.2"), options)
	c.AwaitMap(1)
	return c
}

// play sends a command, which may be empty, and returns what is seen in the time that follows.
func play(c *clienttest.Client, command string, d time.Duration) []*tvcheck.Seen {
	if command != "" {
		c.Type(command)
		time.Sleep(150 * time.Millisecond)
	}
	before := len(c.Seen())
	time.Sleep(d)
	return c.Seen()[before:]
}

// shown fails the test unless each snapshot is exactly a frame.
func shown(t *testing.T, source *tvcheck.Source, seen ...*tvcheck.Seen) (all []tvcheck.Shown) {
	t.Helper()
	for _, s := range seen {
		found, err := source.Find(s)
		if err != nil {
			t.Fatalf("message %d: %v", s.Number, err)
		}
		all = append(all, found)
	}
	if len(all) == 0 {
		t.Fatal("there is no snapshot")
	}
	return all
}

func inBothDialects(t *testing.T, test func(t *testing.T, legacy bool)) {
	t.Run("legacy", func(t *testing.T) { test(t, true) })
	t.Run("ioquake3", func(t *testing.T) { test(t, false) })
}
