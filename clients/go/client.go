// Package mvdclient talks to an mvd service: it controls matches, downloads
// recordings, and streams a game server's frames.
//
// Errors from the service are gRPC statuses, which status.Code reads.
package mvdclient

import (
	"google.golang.org/grpc"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Options say how to reach the service. The zero value is plain text with no token.
type Options struct {
	Token     string
	TokenFile string // read afresh for each call, if Token is empty
	TLS       bool
	CAFile    string // PEM certificates to trust in place of the system's; implies TLS
}

// Client has every call of the API, and helpers for those that take several
// steps. It is safe for concurrent use.
type Client struct {
	mvdv1.RecorderServiceClient
	mvdv1.LeagueServiceClient
	mvdv1.RelayServiceClient
	mvdv1.LinkServiceClient

	target *dial.Target
	conn   *grpc.ClientConn
}

// Dial returns a client for the service at addr: HOST:PORT, or several separated
// by commas. The port is 7960 if left out, and a name may have several addresses.
// Nothing connects before the first call.
func Dial(addr string, options Options) (*Client, error) {
	target, err := dial.New(addr, dial.Options(options))
	if err != nil {
		return nil, err
	}
	conn, err := target.Shared()
	if err != nil {
		return nil, err
	}
	return &Client{
		RecorderServiceClient: mvdv1.NewRecorderServiceClient(conn), RelayServiceClient: mvdv1.NewRelayServiceClient(conn),
		LinkServiceClient:   mvdv1.NewLinkServiceClient(conn),
		LeagueServiceClient: mvdv1.NewLeagueServiceClient(conn),
		target:              target, conn: conn,
	}, nil
}

// Close ends the client's calls. A [Log] has its own connection, and goes on.
func (c *Client) Close() error { return c.conn.Close() }
