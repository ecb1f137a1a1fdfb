package service

import (
	"context"
	"io"

	"github.com/fullstorydev/grpchan/inprocgrpc"
	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// inProcess is the gateway's connection to the handlers. Its calls pass the same
// interceptors as gRPC's, and keep the HTTP request's context with its caller.
type inProcess struct{ *inprocgrpc.Channel }

func (s *Service) inProcess() inProcess {
	channel := new(inprocgrpc.Channel)
	channel.WithServerUnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		ctx = inprocgrpc.ClientContext(ctx)
		if err := checkQuery(ctx, request.(proto.Message)); err != nil {
			return nil, statusOf(err).Err()
		}
		return s.interceptUnary(ctx, request, info, handler)
	})
	channel.WithServerStreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		wrapped := middleware.WrapServerStream(stream)
		wrapped.WrappedContext = inprocgrpc.ClientContext(stream.Context())
		return s.interceptStream(server, &serverEnd{ServerStream: wrapped}, info, handler)
	})
	mvdv1.RegisterRecorderServiceServer(channel, api{Service: s})
	mvdv1.RegisterLeagueServiceServer(channel, api{Service: s})
	mvdv1.RegisterRelayServiceServer(channel, api{Service: s})
	mvdv1.RegisterLinkServiceServer(channel, api{Service: s})
	return inProcess{channel}
}

// The gateway gives a stream's error its own HTTP status only if Header returns it.
// So the server's end sends a header with its first response, and the client's end
// takes a stream with no header for one that was refused.

func (c inProcess) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := c.Channel.NewStream(ctx, desc, method, options...)
	return clientEnd{stream}, err
}

type clientEnd struct{ grpc.ClientStream }

func (c clientEnd) Header() (metadata.MD, error) {
	if header, err := c.ClientStream.Header(); err != nil || len(header) > 0 {
		return nil, err
	}
	return nil, unless(c.RecvMsg(new(emptypb.Empty)), io.EOF)
}

type serverEnd struct {
	grpc.ServerStream
	begun bool
}

func (s *serverEnd) RecvMsg(into any) error {
	if err := s.ServerStream.RecvMsg(into); err != nil {
		return err
	}
	return checkQuery(s.Context(), into.(proto.Message))
}

func (s *serverEnd) SendMsg(response any) error {
	if !s.begun {
		s.begun = true
		if err := s.SendHeader(metadata.Pairs("begun", "yes")); err != nil {
			return err
		}
	}
	return s.ServerStream.SendMsg(response)
}
