package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
)

const (
	// drainTime is how long calls in progress have to finish when the service stops.
	drainTime = 5 * time.Second
	// reserveInterval is how often the catalog's spare room is topped up.
	reserveInterval = 10 * time.Second
)

type ports struct{ grpc, http net.Listener }

// GRPCAddr returns the address that the gRPC port got.
func (s *Service) GRPCAddr() net.Addr { return s.ports.grpc.Addr() }

func (s *Service) listen(ctx context.Context) (err error) {
	if s.config.URL != nil && s.keyring.Open() { // a proxy's requests come from loopback
		s.parts.Log.Warn("there are no tokens, so whoever reaches this URL is an admin", "url", s.config.URL.String())
	}
	// With no tokens, a relay that is not for the public shows everything to anybody.
	if tv, err := netip.ParseAddrPort(s.config.TV); err == nil && !tv.Addr().IsLoopback() && s.keyring.Open() && !s.config.Public {
		if err := s.checkExposure("tv", s.config.TV); err != nil {
			return err
		}
	}
	if s.ports.grpc, err = s.listenOn(ctx, "grpc", s.config.GRPC); err != nil {
		return err
	}
	if s.ports.http, err = s.listenOn(ctx, "http", s.config.HTTP); err != nil {
		return errors.Join(err, s.ports.grpc.Close())
	}
	return nil
}

func (s *Service) listenOn(ctx context.Context, name, address string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !addr.IP.IsLoopback() {
		if err := s.checkExposure(name, address); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s.sockets.Watch(listener), nil
}

// checkExposure decides on an address that other machines can reach.
func (s *Service) checkExposure(name, address string) error {
	switch {
	case s.keyring.Open() && !s.config.Insecure:
		return fmt.Errorf("%s: %s is not a loopback address, and with no tokens whoever reaches it is an admin: "+
			"make the first token with \"mvd-server token\", or pass --insecure", name, address)
	case s.keyring.Open():
		s.parts.Log.Warn("there are no tokens, so whoever reaches this port is an admin", name, address)
	case s.certs == nil:
		s.parts.Log.Warn("TLS is off, so tokens reach this port as plain text", name, address)
	}
	return nil
}

// Run serves until ctx ends, and then drains: it refuses new calls, ends those
// that would go on for ever, and gives the others a few seconds.
func (s *Service) Run(ctx context.Context) error {
	defer s.refusals.summarize()
	defer s.live.Close()
	checks := health.NewServer()
	rpc := s.grpcServer(checks)
	web, err := s.httpServer(ctx)
	if err != nil {
		return errors.Join(err, s.ports.grpc.Close(), s.ports.http.Close())
	}
	s.parts.Log.Info("listening", "grpc", s.GRPCAddr().String(), "http", s.URL(), "tokens", !s.keyring.Open(), "descriptors", descriptorLimit())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.keyring.Run(ctx) })
	group.Go(func() error { return every(ctx, shedInterval, s.shed) })
	group.Go(func() error { return every(ctx, shedInterval, s.conversions.Yield) })
	group.Go(func() error { return every(ctx, summaryInterval, s.refusals.summarize) })
	group.Go(func() error { return every(ctx, reserveInterval, func() { s.reserveRoom(ctx) }) })
	group.Go(func() error { return unless(rpc.Serve(s.ports.grpc), grpc.ErrServerStopped) })
	group.Go(func() error {
		if s.certs != nil {
			return unless(web.ServeTLS(s.ports.http, "", ""), http.ErrServerClosed)
		}
		return unless(web.Serve(s.ports.http), http.ErrServerClosed)
	})

	<-ctx.Done()
	checks.Shutdown()
	s.stop()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	context.AfterFunc(grace, rpc.Stop)
	group.Go(func() error {
		if web.Shutdown(grace) != nil {
			return web.Close()
		}
		return nil
	})
	rpc.GracefulStop()
	return group.Wait()
}

// reserveRoom keeps matches stoppable and deletable on a full disk.
func (s *Service) reserveRoom(ctx context.Context) {
	if err := s.parts.Catalog.ReserveRoom(ctx); err != nil {
		s.parts.Log.WarnContext(ctx, "the catalog has no spare room for when its disk is full", "error", err)
	}
}

// every calls fn after each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, fn func()) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			fn()
		}
	}
}

// unless returns err, or nil if it is the expected one.
func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
