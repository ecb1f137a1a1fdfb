package service

import (
	"context"
	"io"
	"path"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// inProcess is the gateway's connection to the handlers. Its calls pass the same
// interceptors as gRPC's, and keep the HTTP request's context with its caller.
type inProcess struct{ service *Service }

// Invoke makes a unary call.
func (c inProcess) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	for _, m := range mvdv1.RecorderService_ServiceDesc.Methods {
		if m.MethodName != path.Base(method) {
			continue
		}
		decode := func(into any) error { return takeRequest(ctx, into, request) }
		response, err := m.Handler(api{Service: c.service}, ctx, decode, c.service.interceptUnary)
		if err == nil {
			merge(reply, response)
		}
		return err
	}
	return refuse(errNotFound, "there is no call %s", method)
}

// NewStream begins a call with one request and a stream of responses.
func (c inProcess) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	p := &pipe{ctx: ctx, responses: make(chan proto.Message)}
	p.serve = func() error {
		info := &grpc.StreamServerInfo{FullMethod: method, IsServerStream: true}
		return c.service.interceptStream(api{Service: c.service}, serverEnd{p}, info, desc.Handler)
	}
	return &clientEnd{pipe: p, done: make(chan struct{})}, nil
}

func takeRequest(ctx context.Context, into, request any) error {
	merge(into, request)
	return checkQuery(ctx, request.(proto.Message))
}

// merge copies a message. Generated code passes nothing else.
func merge(into, from any) { proto.Merge(into.(proto.Message), from.(proto.Message)) }

// pipe is what the two ends of a stream share.
type pipe struct {
	ctx       context.Context
	serve     func() error
	request   any
	responses chan proto.Message
}

func (p *pipe) Context() context.Context { return p.ctx }

type clientEnd struct {
	*pipe
	first proto.Message // held by Header
	done  chan struct{}
	err   error // set before done is closed
}

func (c *clientEnd) SendMsg(request any) error {
	c.request = request
	return nil
}

func (c *clientEnd) CloseSend() error {
	go func() {
		defer close(c.done)
		if c.err = c.serve(); c.err == nil {
			c.err = io.EOF
		}
	}()
	return nil
}

// Header waits for the first response, so that a refusal gets its own HTTP status.
func (c *clientEnd) Header() (_ metadata.MD, err error) {
	c.first, err = c.next()
	return nil, unless(err, io.EOF)
}

func (c *clientEnd) RecvMsg(into any) error {
	response, err := c.next()
	if err == nil {
		merge(into, response)
	}
	return err
}

func (c *clientEnd) next() (response proto.Message, err error) {
	if response, c.first = c.first, nil; response != nil {
		return response, nil
	}
	select {
	case response = <-c.responses:
		return response, nil
	case <-c.done:
		return nil, c.err
	}
}

func (*clientEnd) Trailer() metadata.MD { return nil }

type serverEnd struct{ *pipe }

func (s serverEnd) RecvMsg(into any) error { return takeRequest(s.ctx, into, s.request) }

func (s serverEnd) SendMsg(response any) error {
	select {
	case s.responses <- proto.Clone(response.(proto.Message)):
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

func (serverEnd) SetHeader(metadata.MD) error  { return nil }
func (serverEnd) SendHeader(metadata.MD) error { return nil }
func (serverEnd) SetTrailer(metadata.MD)       {}
