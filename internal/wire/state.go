package wire

import (
	"bytes"

	"github.com/q3mvd/mvd/demo"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Header checks a game state, and returns it as a header with no timestamp.
// The configstrings are a new table, and never nil.
func Header(gs *mvdv1.GameState) (demo.Header, error) {
	h := demo.Header{
		FPS:           int(gs.GetSvFps()),
		MaxClients:    int(gs.GetMaxClients()),
		Map:           string(gs.GetMap()),
		Configstrings: &demo.Configstrings{},
	}
	if err := h.Validate(); err != nil {
		return demo.Header{}, invalid("%w", err)
	}
	for _, c := range gs.GetConfigstrings() {
		if err := h.Configstrings.Set(int(c.GetIndex()), c.GetValue()); err != nil {
			return demo.Header{}, invalid("%w", err)
		}
	}
	return h, nil
}

// GameState returns the message for a header. It shares no memory with it.
func GameState(h demo.Header) *mvdv1.GameState {
	gs := &mvdv1.GameState{Map: []byte(h.Map), SvFps: uint32(h.FPS), MaxClients: uint32(h.MaxClients)}
	for index, value := range h.Configstrings.All() {
		gs.Configstrings = append(gs.Configstrings, &mvdv1.Configstring{Index: uint32(index), Value: bytes.Clone(value)})
	}
	return gs
}

// State is what the entries of a log have built so far, and so what a resumed
// stream opens with. The zero value is that of an empty log.
type State struct {
	header      demo.Header
	mapSequence uint64 // of the running map's GameState, or 0 between maps
	frame       demo.Frame
	hasFrame    bool
	starts      openStarts
}

// Fold applies the log's next entry. It keeps no reference to it.
func (s *State) Fold(e *mvdv1.Entry) error {
	switch body := e.GetBody().(type) {
	case *mvdv1.Entry_GameState:
		h, err := Header(body.GameState)
		if err != nil {
			return err
		}
		if s.mapSequence != 0 && !body.GameState.GetSameMap() {
			s.starts.endMap()
		}
		s.header, s.mapSequence, s.hasFrame = h, e.GetSequence(), false
		s.frame.Reset()
	case *mvdv1.Entry_MapEnd:
		s.mapSequence = 0
		s.starts.endMap()
	case *mvdv1.Entry_Start:
		s.starts.start(e)
	case *mvdv1.Entry_Stop:
		s.starts.stop()
	case *mvdv1.Entry_Frame:
		if s.mapSequence == 0 {
			return invalid("a frame is out of order: no map is running")
		}
		if err := Apply(&s.frame, body.Frame); err != nil {
			return err
		}
		changes := s.frame.Configstrings
		s.frame.Configstrings, s.frame.Commands, s.hasFrame = nil, nil, true
		return s.header.Configstrings.Apply(changes)
	}
	return nil
}

// Base returns the state as a Hello carries it, or nil if no map is running.
// It shares no memory with s.
func (s *State) Base() *mvdv1.Base {
	if s.mapSequence == 0 {
		return nil
	}
	base := &mvdv1.Base{GameState: GameState(s.header), GameStateSequence: s.mapSequence}
	if s.hasFrame {
		base.Frame = &mvdv1.Frame{}
		Changes(base.Frame, &demo.Frame{}, &s.frame)
	}
	return base
}
