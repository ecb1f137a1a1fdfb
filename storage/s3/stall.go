package s3

import (
	"context"
	"net"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// stallLimit is how long a connection may carry nothing before its request fails. A limit on whole
// requests would either cut large files off or notice a silent store too late.
const stallLimit = 20 * time.Second

func httpClient(stall time.Duration) *awshttp.BuildableClient {
	dialer := net.Dialer{Timeout: stall}
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.IdleConnTimeout = stall / 2
		t.MaxIdleConnsPerHost = t.MaxIdleConns
		t.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return stallConn{conn, stall}, nil
		}
	})
}

// stallConn is a connection that times out unless bytes move, in either direction.
type stallConn struct {
	net.Conn
	limit time.Duration
}

func (c stallConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c stallConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
