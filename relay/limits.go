package relay

import (
	"hash/maphash"
	"net/netip"
	"time"
)

// rate allows one thing in each period, and a burst of them after a rest.
type rate struct {
	period time.Duration
	burst  int
}

// The limits that are not settings. docs/relay.md states them.
var (
	requestRate  = rate{time.Second / 10, 40}     // from one address, before it is proven
	connectRate  = rate{time.Second / 500, 1000}  // in all, since each has to be decompressed
	browserRate  = rate{time.Second / 50e3, 50e3} // bytes to all server browsers together
	packetRate   = rate{time.Second / 1000, 1000} // from one viewer
	commandRate  = rate{time.Second / 10, 40}     // likewise
	lookupRate   = rate{time.Second, 5}           // a viewer's commands that ask the library
	chatRate     = rate{time.Second, 4}           // from one viewer
	roomChatRate = rate{time.Second / 5, 20}      // from all viewers of a match who have one view
)

// bucket counts what has been used of a rate. It is the time at which a whole burst is allowed again.
type bucket time.Duration

// take uses n, or reports false if that is too much.
func (b *bucket) take(r rate, n int, now time.Duration) bool {
	rested := max(time.Duration(*b), now) + time.Duration(n)*r.period
	if rested-now > time.Duration(r.burst)*r.period {
		return false
	}
	*b = bucket(rested)
	return true
}

// requestLimits are for packets whose sender may be forged. Addresses share a
// fixed number of buckets by a secret hash, so a flood from many of them takes no memory.
type requestLimits struct {
	seed               maphash.Seed
	addresses          []bucket
	connects, browsers bucket
}

func newRequestLimits() requestLimits {
	return requestLimits{seed: maphash.MakeSeed(), addresses: make([]bucket, 1<<16)}
}

func (l *requestLimits) allow(from netip.Addr, now time.Duration) bool {
	return l.addresses[maphash.Comparable(l.seed, subscriber(from))%uint64(len(l.addresses))].take(requestRate, 1, now)
}

// subscriber returns what an address is counted as. With IPv6, one subscriber has a whole network.
func subscriber(addr netip.Addr) netip.Addr {
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}
