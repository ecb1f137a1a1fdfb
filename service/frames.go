package service

import (
	"errors"
	"io"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// StreamFrames checks whose log this is, and leaves the stream to the recorder.
func (a api) StreamFrames(stream mvdv1.RecorderService_StreamFramesServer) error {
	first, err := receiveWithin(greetingTime, stream.Recv)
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
	return a.parts.Recorder.Stream(ctx, first, stream)
}
