package service

import (
	"errors"
	"io"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// keptMessage bounds the buffer that a stream keeps after a burst.
const keptMessage = 32 << 10

// StreamFrames checks whose log this is, and leaves the stream to the recorder.
func (a api) StreamFrames(stream mvdv1.RecorderService_StreamFramesServer) error {
	first, err := receiveWithin[mvdv1.StreamFramesRequest](greetingTime, stream)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if first.GetHello() == nil {
		return refuse(errInvalid, "a stream must begin with a hello")
	}
	ctx := stream.Context()
	if err := callerOf(ctx).actsFor(first.GetHello().GetServerId()); err != nil {
		return err
	}
	return a.parts.Recorder.Stream(ctx, first, &frameStream{RecorderService_StreamFramesServer: stream})
}

// frameStream receives each message into the memory of the one before.
type frameStream struct {
	mvdv1.RecorderService_StreamFramesServer
	data  rawMessage
	batch wire.Batch
}

func (s *frameStream) Recv() (*mvdv1.StreamFramesRequest, error) {
	if cap(s.data) > keptMessage {
		s.data, s.batch = nil, wire.Batch{}
	}
	if err := s.RecvMsg(&s.data); err != nil {
		return nil, err
	}
	request, err := s.batch.Decode(s.data)
	if err != nil {
		return nil, refuse(errInvalid, "a message cannot be decoded: %v", err)
	}
	return request, nil
}

// rawMessage is a message that rawCodec leaves undecoded.
type rawMessage []byte

// rawCodec is gRPC's own codec for every other message.
type rawCodec struct{ encoding.CodecV2 }

func newRawCodec() rawCodec { return rawCodec{encoding.GetCodecV2(proto.Name)} }

func (c rawCodec) Unmarshal(data mem.BufferSlice, into any) error {
	raw, ok := into.(*rawMessage)
	if !ok {
		return c.CodecV2.Unmarshal(data, into)
	}
	*raw = (*raw)[:0]
	for _, piece := range data {
		*raw = append(*raw, piece.ReadOnlyData()...)
	}
	return nil
}
