package service

import (
	"context"
	"net"
	"net/http"

	"google.golang.org/grpc/peer"
)

// plentyOfDescriptors is used when the system's limit is higher, or when there is none.
const plentyOfDescriptors = 1 << 24

// descriptorShares divide half of the process's file descriptors among readers.
// The other half is left to game servers, the spool, the store and the catalog.
type descriptorShares struct {
	// connections is for all idle ones and readers' calls together.
	connections int
	// calls is for each of the four kinds of reader, and downloads, which also
	// have a file open, for each of the three that can download.
	calls, downloads int
	cachedFiles      int
	liveMatches      int // for each of the hub's three kinds of view; each has up to four feeds
}

func shareDescriptors(limit int) descriptorShares {
	const mostCached = 1024
	return descriptorShares{
		connections: limit * 3 / 8, calls: max(limit/16, 1), downloads: max(limit/48, 1),
		cachedFiles: min(max(limit/32, 4), mostCached), liveMatches: max(limit/192, 1),
	}
}

// localAddr returns the address at which a call arrived, on either port.
func localAddr(ctx context.Context) net.Addr {
	if p, ok := peer.FromContext(ctx); ok {
		return p.LocalAddr
	}
	addr, _ := ctx.Value(http.LocalAddrContextKey).(net.Addr) // nil for a call from within
	return addr
}
