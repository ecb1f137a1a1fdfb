package tvsource

import (
	"context"
	"io"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// followed is one recording, read from FollowMatch. After a break of the stream it goes on with a gap.
type followed struct {
	ctx    context.Context
	cancel context.CancelFunc
	open   func() (mvdv1.RecorderService_FollowMatchClient, error)
	number int

	stream   mvdv1.RecorderService_FollowMatchClient // or nil
	frames   []*mvdv1.LiveFrame                      // received, and not yet given
	caughtUp bool

	header  demo.Header
	table   *demo.Configstrings // after the last frame
	resumed *demo.Configstrings // what a new stream began with, until its first frame is given
	state   demo.Frame
}

func follow(ctx context.Context, client *mvdclient.Client, m library.Match, number int) *followed {
	ctx, cancel := context.WithCancel(ctx)
	return &followed{ctx: ctx, cancel: cancel, number: number, open: func() (mvdv1.RecorderService_FollowMatchClient, error) {
		return client.FollowMatch(ctx, &mvdv1.FollowMatchRequest{MatchId: m.ID, Public: m.View.Public})
	}}
}

func (f *followed) Header() demo.Header { return f.header }

func (f *followed) Close() error {
	f.cancel()
	return nil
}

func (f *followed) Next(into *demo.Frame) error {
	for len(f.frames) == 0 {
		if !f.caughtUp {
			f.caughtUp = true
			return library.ErrCaughtUp
		}
		if err := f.receive(); err != nil {
			return err
		}
	}
	next := f.frames[0]
	f.frames = f.frames[1:]
	if err := wire.Apply(&f.state, next.GetFrame()); err != nil {
		return err
	}
	into.CopyFrom(&f.state)
	if next.GetLostFrames() > 0 || f.resumed != nil {
		into.Gap = &demo.Gap{Lost: int(next.GetLostFrames())}
	}
	if f.resumed != nil {
		into.Configstrings, f.resumed = append(wire.Differences(f.table, f.resumed), into.Configstrings...), nil
	}
	return f.table.Apply(into.Configstrings)
}

// receive takes the next response, or waits a little after a break.
func (f *followed) receive() (err error) {
	var batch *mvdv1.FollowMatchResponse
	if f.stream == nil {
		f.stream, err = f.open()
	}
	if err == nil {
		batch, err = f.stream.Recv()
	}
	switch number := int(batch.GetRecording()); {
	case isPassing(err):
		f.stream = nil
		return retry.Sleep(f.ctx, retryPause)
	case isOver(err) || number != 0 && number != f.number:
		return io.EOF
	case err != nil:
		return err
	}
	if batch.GetGameState() != nil {
		header, err := wire.Header(batch.GetGameState())
		if err != nil {
			return err
		}
		if f.state.Reset(); f.table == nil {
			f.header, f.table = header, header.Configstrings.Clone()
		} else {
			f.resumed = header.Configstrings
		}
	}
	if f.table != nil {
		f.frames = batch.GetFrames()
	}
	return nil
}
