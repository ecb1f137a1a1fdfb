package testbed

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Ports come from below the range that kernels give to outgoing connections, so none of those
// takes a port while its server is down for a restart.
const firstPort, ports = 12000, 20000

// FreeAddr returns a loopback address, "127.0.0.1:PORT", on which nothing listens. No other test,
// in this process or another, is given that port before this test ends.
func FreeAddr(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(firstPort+rand.IntN(ports)))
		// Reserve the port by binding the UDP port of the same number, which leaves the TCP port free to use.
		var reservation net.PacketConn
		if reservation, err = net.ListenPacket("udp", addr); err != nil {
			continue
		}
		t.Cleanup(func() { _ = reservation.Close() })
		var probe net.Listener
		if probe, err = net.Listen("tcp", addr); err != nil {
			continue
		}
		if err = probe.Close(); err == nil {
			return addr
		}
	}
	t.Fatalf("no free loopback port: %v", err)
	return ""
}
