package load

import (
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/uplink"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// A simulated server's log is its game state, a start, frames and a stop.
const gameStateSequence, startSequence, firstFrameSequence = 1, 2, 3

// snapshotInterval bounds the frames that are replayed when a stream opens.
const snapshotInterval = 64

// script is a recording encoded once for all servers, and played in a loop.
type script struct {
	fps       int
	gameState uplink.Body
	frames    []uplink.Body
	rewind    uplink.Body   // leads from the last frame to the first
	snapshots []*mvdv1.Base // after every snapshotInterval'th frame, from the first
}

// newScript reads up to limit frames.
func newScript(src demo.Source, limit int) (*script, error) {
	header := src.Header()
	begin := &mvdv1.Entry{Sequence: gameStateSequence, Body: &mvdv1.Entry_GameState{GameState: wire.GameState(header)}}
	var state wire.State
	err := state.Fold(begin)
	if err != nil {
		return nil, err
	}
	s := &script{fps: header.FPS}
	if s.gameState, err = uplink.Encode(&mvdv1.Entry{Body: begin.GetBody()}); err != nil {
		return nil, err
	}

	var first, prev, f demo.Frame
	for len(s.frames) < limit {
		if err := src.Next(&f); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		entry := changes(&prev, &f)
		body, err := uplink.Encode(entry)
		if err = errors.Join(err, state.Fold(entry)); err != nil {
			return nil, err
		}
		if len(s.frames) == 0 {
			first.CopyFrom(&f)
		}
		if len(s.frames)%snapshotInterval == 0 {
			s.snapshots = append(s.snapshots, state.Base())
		}
		s.frames = append(s.frames, body)
		prev.CopyFrom(&f)
	}
	if len(s.frames) == 0 {
		return nil, errors.New("the file has no frames")
	}

	atEnd, endErr := wire.Header(state.Base().GetGameState())
	atStart, startErr := wire.Header(s.snapshots[0].GetGameState())
	if err := errors.Join(endErr, startErr); err != nil {
		return nil, err
	}
	first.Configstrings = wire.Differences(atEnd.Configstrings, atStart.Configstrings)
	s.rewind, err = uplink.Encode(changes(&prev, &first))
	return s, err
}

func changes(prev, f *demo.Frame) *mvdv1.Entry {
	frame := new(mvdv1.Frame)
	wire.Changes(frame, prev, f)
	return &mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: frame}}
}

// frame returns a server's n'th frame, from 0.
func (s *script) frame(n int) uplink.Body {
	if n > 0 && n%len(s.frames) == 0 {
		return s.rewind
	}
	return s.frames[n%len(s.frames)]
}

// base returns the state after a number of frames.
func (s *script) base(frames int) (*mvdv1.Base, error) {
	var state wire.State
	bodies := []uplink.Body{s.gameState}
	if frames > 0 {
		last := (frames - 1) % len(s.frames)
		snapshot := s.snapshots[last/snapshotInterval]
		bodies = s.frames[last-last%snapshotInterval+1 : last+1]
		err := errors.Join(
			state.Fold(&mvdv1.Entry{Sequence: gameStateSequence, Body: &mvdv1.Entry_GameState{GameState: snapshot.GetGameState()}}),
			state.Fold(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: snapshot.GetFrame()}}))
		if err != nil {
			return nil, err
		}
	}
	for _, body := range bodies {
		var entry mvdv1.Entry
		if err := proto.Unmarshal(body, &entry); err != nil {
			return nil, err
		}
		entry.Sequence = gameStateSequence // only a game state's is looked at
		if err := state.Fold(&entry); err != nil {
			return nil, err
		}
	}
	return state.Base(), nil
}
