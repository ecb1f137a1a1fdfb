package sockets

import (
	"net"
	"slices"
	"testing"
)

// pipes is a listener that always has a connection ready.
type pipes struct{ net.Listener }

func (pipes) Accept() (net.Conn, error) {
	conn, _ := net.Pipe()
	return conn, nil
}

func accept(l net.Listener, n int) (conns []net.Conn) {
	for range n {
		conn, _ := l.Accept() // pipes do not fail
		conns = append(conns, conn)
	}
	return conns
}

func wantOpen(t *testing.T, conns []net.Conn, want ...bool) {
	t.Helper()
	var open []bool
	for _, c := range conns {
		open = append(open, !c.(*conn).closed)
	}
	if !slices.Equal(open, want) {
		t.Errorf("open: got %v, want %v", open, want)
	}
}

func TestTheConnectionThatIsIdleLongestGivesWay(t *testing.T) {
	evicted := 0
	l := NewSet(3, func(net.Addr) { evicted++ }).Watch(pipes{})
	conns := accept(l, 3)
	done := Use(conns[0].LocalAddr(), false)
	conns = append(conns, accept(l, 1)...)
	wantOpen(t, conns, true, false, true, true)

	done()
	conns = append(conns, accept(l, 1)...)
	wantOpen(t, conns, true, false, false, true, true)

	_ = conns[4].Close()
	accept(l, 1)
	if wantOpen(t, conns[:4], true, false, false, true); evicted != 2 {
		t.Errorf("%d were reported", evicted)
	}
}

func TestAFloodCostsOthersNothing(t *testing.T) {
	set := NewSet(8, func(net.Addr) {})
	web, games := set.Watch(pipes{}), set.Watch(pipes{})
	streams := accept(games, 5)
	for _, stream := range streams {
		defer Use(stream.LocalAddr(), true)()
	}
	connecting, bot := accept(games, 1), accept(web, 1)
	Use(bot[0].LocalAddr(), true)()
	flood := accept(web, 100)
	wantOpen(t, slices.Concat(streams, connecting, bot), true, true, true, true, true, true, true)
	wantOpen(t, flood[93:], false, true, true, true, true, true, true)
}
