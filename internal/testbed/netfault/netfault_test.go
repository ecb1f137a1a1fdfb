package netfault_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/q3mvd/mvd/internal/testbed"
	"github.com/q3mvd/mvd/internal/testbed/netfault"
)

func echoServer(t *testing.T) string {
	listener, err := net.Listen("tcp", testbed.FreeAddr(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// dial returns a function that sends a byte and reports what came of it.
func dial(t *testing.T, addr string) func(expected string) string {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return func(string) string { return "broken" }
	}
	t.Cleanup(func() { _ = conn.Close() })
	return func(expected string) string {
		wait := testbed.Patience
		if expected == "silent" {
			wait = 100 * time.Millisecond
		}
		_ = conn.SetDeadline(time.Now().Add(wait))
		_, _ = conn.Write([]byte{1})
		switch _, err := conn.Read(make([]byte, 1)); {
		case err == nil:
			return "echo"
		case errors.Is(err, os.ErrDeadlineExceeded):
			return "silent"
		}
		return "broken"
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault      func(*netfault.Proxy)
		open, next string
	}{
		"Cut":       {(*netfault.Proxy).Cut, "broken", "echo"},
		"Refuse":    {(*netfault.Proxy).Refuse, "broken", "broken"},
		"HalfOpen":  {(*netfault.Proxy).HalfOpen, "silent", "echo"},
		"Blackhole": {(*netfault.Proxy).Blackhole, "silent", "silent"},
		"Delay":     {func(p *netfault.Proxy) { p.Delay(time.Hour) }, "silent", "silent"},
	} {
		t.Run(name, func(t *testing.T) {
			expect := func(when string, ping func(string) string, want string) {
				if got := ping(want); got != want {
					t.Errorf("%s: %s, want %s", when, got, want)
				}
			}
			p := netfault.Start(t, echoServer(t))
			open := dial(t, p.Addr)
			expect("before", open, "echo")
			c.fault(p)
			expect("open connection", open, c.open)
			expect("new connection", dial(t, p.Addr), c.next)
			p.Restore()
			expect("restored", dial(t, p.Addr), "echo")
		})
	}
}
