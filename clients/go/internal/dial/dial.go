// Package dial makes gRPC connections to the service: it knows the addresses,
// TLS and the token, and nothing of the calls.
package dial

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"
)

const defaultPort = "7960"

// Options are those of the Go client, which documents them.
type Options struct {
	Token     string
	TokenFile string
	TLS       bool
	CAFile    string
}

// Target is a service with one or more addresses.
type Target struct {
	addrs   []string // host:port
	options []grpc.DialOption
}

// New checks a comma-separated list of addresses and reads the CA file.
func New(addrs string, o Options) (*Target, error) {
	t := &Target{}
	for addr := range strings.SplitSeq(addrs, ",") {
		addr, err := withPort(strings.TrimSpace(addr))
		if err != nil {
			return nil, err
		}
		t.addrs = append(t.addrs, addr)
	}
	transport, err := o.transport()
	if err != nil {
		return nil, err
	}
	t.options = []grpc.DialOption{grpc.WithTransportCredentials(transport), grpc.WithNoProxy(), grpc.WithDisableServiceConfig()}
	if o.Token != "" || o.TokenFile != "" {
		t.options = append(t.options, grpc.WithPerRPCCredentials(bearer{o.Token, o.TokenFile}))
	}
	return t, nil
}

func withPort(addr string) (string, error) {
	if ip, err := netip.ParseAddr(strings.Trim(addr, "[]")); err == nil {
		return net.JoinHostPort(ip.String(), defaultPort), nil
	}
	full := addr
	if !strings.Contains(addr, ":") {
		full += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(full)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsAny(host, "/ ") {
		return "", fmt.Errorf("the address %q is not HOST or HOST:PORT", addr)
	}
	return full, nil
}

func (o Options) transport() (credentials.TransportCredentials, error) {
	if !o.TLS && o.CAFile == "" {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile != "" {
		pem, err := readText(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", o.CAFile)
		}
	}
	return credentials.NewTLS(config), nil
}

// Shared returns a connection for ordinary calls. It connects when first used,
// to whichever address answers, and again whenever the link breaks.
func (t *Target) Shared() (*grpc.ClientConn, error) {
	options := append([]grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64 << 20)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: Backoff.First, Multiplier: 2, Jitter: 0.2, MaxDelay: Backoff.Longest},
			MinConnectTimeout: 5 * time.Second,
		}),
	}, t.options...)
	if len(t.addrs) == 1 {
		return grpc.NewClient("dns:///"+t.addrs[0], options...)
	}
	var state resolver.State
	for _, addr := range t.addrs {
		state.Addresses = append(state.Addresses, resolver.Address{Addr: addr, ServerName: addr})
	}
	list := manual.NewBuilderWithScheme("list")
	list.InitialState(state)
	return grpc.NewClient("list:///mvd", append(options, grpc.WithResolvers(list))...)
}

// Node is one address of the service.
type Node struct {
	Addr string // IP address and port
	name string // as the user gave it, which is what a certificate must hold
}

// Nodes looks up the target's names. It fails only if none of them is found.
func (t *Target) Nodes(ctx context.Context) ([]Node, error) {
	var nodes []Node
	var failures []error
	for _, addr := range t.addrs {
		host, port, _ := net.SplitHostPort(addr) // New has checked it
		ips, err := net.DefaultResolver.LookupHost(ctx, host)
		failures = append(failures, err)
		for _, ip := range ips {
			nodes = append(nodes, Node{Addr: net.JoinHostPort(ip, port), name: addr})
		}
	}
	if len(nodes) == 0 {
		return nil, status.Error(codes.Unavailable, errors.Join(failures...).Error())
	}
	return nodes, nil
}

// Single returns a connection to one node, for a stream that does its own
// failover. Little comes down such a stream, so its buffers are small.
func (t *Target) Single(node Node) (*grpc.ClientConn, error) {
	options := []grpc.DialOption{
		grpc.WithAuthority(node.name),
		grpc.WithReadBufferSize(1 << 10),
		grpc.WithStaticStreamWindowSize(64 << 10), // spares the pings that size a window
	}
	return grpc.NewClient("passthrough:///"+strings.ReplaceAll(node.Addr, "%", "%25"), append(options, t.options...)...)
}
