package service

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/reflection"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	// window bounds what a stream can have waiting in memory. A fixed one also
	// spares the ping with which gRPC would size it after every batch of frames.
	window = 512 << 10
	// readBuffer holds a usual batch. Each TLS connection has its own.
	readBuffer = 8 << 10
	// stuckTime is how long a cancelled handler has to return by itself.
	stuckTime = time.Second
)

func (s *Service) grpcServer(checks *health.Server) *grpc.Server {
	// The outcome of a call is logged in call.go, for both ports. These interceptors cover what comes before
	// that: a stream's opening, and a panic while a token is checked.
	logOpening := selector.StreamServerInterceptor(
		logging.StreamServerInterceptor(logging.LoggerFunc(s.logDebug), logging.WithLogOnEvents(logging.StartCall)),
		// It times every message, so it is left out unless its lines are wanted.
		selector.MatchFunc(func(ctx context.Context, _ interceptors.CallMeta) bool {
			return s.parts.Log.Enabled(ctx, slog.LevelDebug)
		}))
	onPanic := recovery.WithRecoveryHandler(func(cause any) error {
		err := panicked(cause)
		s.parts.Log.Error("call", "error", err)
		return statusOf(err).Err()
	})
	options := []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(recovery.UnaryServerInterceptor(onPanic), auth.UnaryServerInterceptor(s.identifyRPC), s.interceptUnary),
		grpc.ChainStreamInterceptor(recovery.StreamServerInterceptor(onPanic), logOpening, auth.StreamServerInterceptor(s.identifyRPC), s.interceptStream),
		grpc.ForceServerCodecV2(newRawCodec()),
		grpc.MaxRecvMsgSize(maxMessage),
		grpc.MaxHeaderListSize(maxHeader),
		grpc.MaxConcurrentStreams(maxCallsPerConnection),
		grpc.ConnectionTimeout(greetingTime),
		grpc.StaticStreamWindowSize(window),
		grpc.StaticConnWindowSize(2 * window),
		grpc.ReadBufferSize(readBuffer),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 15 * time.Second, Timeout: 15 * time.Second, MaxConnectionIdle: idleTime}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second / 2, PermitWithoutStream: true}),
	}
	if s.certs != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(s.certs.Config())))
	}
	server := grpc.NewServer(options...)
	mvdv1.RegisterRecorderServiceServer(server, api{Service: s})
	mvdv1.RegisterLeagueServiceServer(server, api{Service: s})
	mvdv1.RegisterRelayServiceServer(server, api{Service: s})
	mvdv1.RegisterLinkServiceServer(server, api{Service: s})
	checks.SetServingStatus(mvdv1.RecorderService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(server, checks)
	reflection.Register(server)
	return server
}

func (s *Service) logDebug(ctx context.Context, _ logging.Level, message string, fields ...any) {
	s.parts.Log.DebugContext(ctx, message, fields...)
}

// identifyRPC never fails: whether a call needs a token is for its rule to say.
func (s *Service) identifyRPC(ctx context.Context) (context.Context, error) {
	secret, _ := auth.AuthFromMD(ctx, "bearer") // empty if there is none
	var remote, host string
	if p, ok := peer.FromContext(ctx); ok {
		remote = p.Addr.String()
	}
	if authority := metadata.ValueFromIncomingContext(ctx, ":authority"); len(authority) > 0 && validHost(authority[0]) {
		_, port, _ := net.SplitHostPort(s.ports.http.Addr().String())
		host = net.JoinHostPort(hostName(authority[0]), port)
	}
	return s.identify(ctx, secret, remote, host), nil
}

func (s *Service) interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
	subject := func() any {
		if r, ok := response.(interface{ GetMatch() *mvdv1.Match }); ok && r.GetMatch() != nil {
			return r.GetMatch()
		}
		return request
	}
	err = s.call(ctx, info.FullMethod, subject, func(ctx context.Context) (err error) {
		response, err = handler(ctx, request)
		return err
	})
	return response, err
}

// interceptStream does all its work when a stream opens or ends, and none for a message.
func (s *Service) interceptStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	var request atomic.Value
	if !info.IsClientStream {
		stream = notingStream{stream, s, &request}
	}
	return s.call(stream.Context(), info.FullMethod, request.Load, func(ctx context.Context) error {
		wrapped := middleware.WrapServerStream(stream)
		wrapped.WrappedContext = ctx
		// A handler that is blocked in Send or Recv is freed only when this function returns.
		done := make(chan error, 1)
		go func() { done <- recovered(func() error { return handler(server, wrapped) }) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
		}
		select {
		case err := <-done:
			return err
		case <-time.After(stuckTime):
			return ctx.Err()
		}
	})
}

// notingStream keeps a call's one request, so that it can be logged, and holds a guest to its match.
type notingStream struct {
	grpc.ServerStream
	service *Service
	request *atomic.Value
}

func (s notingStream) RecvMsg(into any) error {
	if err := s.ServerStream.RecvMsg(into); err != nil {
		return err
	}
	s.request.Store(into)
	return s.service.checkGuest(s.Context(), into)
}

// within gives up on a stream's Send or Recv after a time. The handler must then
// return, which ends the operation.
func within(limit time.Duration, operation func() error) error {
	done := make(chan error, 1)
	go func() { done <- operation() }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		return refuse(errTimeout, "the stream stood still for %v", limit)
	}
}

func receiveWithin[T any](limit time.Duration, stream grpc.ServerStream) (*T, error) {
	message := new(T)
	if err := within(limit, func() error { return stream.RecvMsg(message) }); err != nil {
		return nil, err
	}
	return message, nil
}
