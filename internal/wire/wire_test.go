package wire_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/wire"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	whole   = mvdv1.FrameForm_FRAME_FORM_WHOLE
	changes = mvdv1.FrameForm_FRAME_FORM_CHANGES
)

// play changes f at random, as one game frame would.
func play(t *rapid.T, f *demo.Frame) {
	word := rapid.OneOf(rapid.Just(uint32(0)), rapid.Uint32())
	entitySlot := rapid.SampledFrom([]int{0, 1, 63, 64, 65, 500, msg.MaxEntities - 1})
	playerSlot := rapid.SampledFrom([]int{0, 1, 31, msg.MaxClients - 1})
	text := rapid.SliceOfN(rapid.Byte(), 0, 8)

	f.ServerTime = rapid.Int32().Draw(t, "time")
	f.Configstrings, f.Commands = nil, nil
	for range rapid.IntRange(0, 20).Draw(t, "steps") {
		switch rapid.IntRange(0, 7).Draw(t, "step") {
		case 0:
			f.RemoveEntity(entitySlot.Draw(t, "slot"))
		case 1:
			f.RemovePlayer(playerSlot.Draw(t, "slot"))
		case 2:
			f.AddEntity(entitySlot.Draw(t, "slot")).State[rapid.IntRange(0, msg.EntityWords-1).Draw(t, "index")] = word.Draw(t, "word")
		case 3:
			f.AddEntity(entitySlot.Draw(t, "slot")).Flags = word.Draw(t, "flags")
		case 4:
			f.AddEntity(entitySlot.Draw(t, "slot")).SingleClient = int32(word.Draw(t, "single"))
		case 5:
			f.AddPlayer(playerSlot.Draw(t, "slot"))[rapid.IntRange(0, msg.PlayerWords-1).Draw(t, "index")] = word.Draw(t, "word")
		case 6:
			f.Configstrings = append(f.Configstrings, demo.Configstring{Index: rapid.IntRange(0, 1023).Draw(t, "index"), Value: text.Draw(t, "value")})
		case 7:
			f.Commands = append(f.Commands, demo.Command{Target: playerSlot.Draw(t, "target"), Text: text.Draw(t, "text")})
		}
	}
}

func sameSlots(a, b *demo.Frame) bool {
	if a.ServerTime != b.ServerTime || a.EntityMask() != b.EntityMask() || a.PlayerMask() != b.PlayerMask() {
		return false
	}
	for slot, e := range a.Entities() {
		if *e != *b.Entity(slot) {
			return false
		}
	}
	for slot, p := range a.Players() {
		if *p != *b.Player(slot) {
			return false
		}
	}
	return true
}

func sameFrame(a, b *demo.Frame) bool {
	return sameSlots(a, b) &&
		slices.EqualFunc(a.Configstrings, b.Configstrings, func(x, y demo.Configstring) bool {
			return x.Index == y.Index && bytes.Equal(x.Value, y.Value)
		}) &&
		slices.EqualFunc(a.Commands, b.Commands, func(x, y demo.Command) bool {
			return x.Target == y.Target && bytes.Equal(x.Text, y.Text)
		})
}

func TestMixedFormsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var game, prev, got demo.Frame
		var m mvdv1.Frame
		for i := range rapid.IntRange(1, 10).Draw(t, "frames") {
			play(t, &game)
			if rapid.Bool().Draw(t, "whole") {
				wire.Whole(&m, &game)
			} else {
				wire.Changes(&m, &prev, &game)
			}
			prev.CopyFrom(&game)
			if err := wire.Apply(&got, &m); err != nil {
				t.Fatal(err)
			}
			if !sameFrame(&got, &game) {
				t.Fatalf("frame %d differs after the round trip", i)
			}
		}
	})
}

func TestBaseHoldsWhatTheEntriesBuilt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var state wire.State
		fold := func(e *mvdv1.Entry) {
			if err := state.Fold(e); err != nil {
				t.Fatal(err)
			}
		}
		header := demo.Header{FPS: 30, MaxClients: 8, Map: "q3dm17", Configstrings: &demo.Configstrings{}}
		fold(&mvdv1.Entry{Sequence: 7, Body: &mvdv1.Entry_GameState{GameState: wire.GameState(header)}})
		if base := state.Base(); base.GetFrame() != nil || base.GetGameStateSequence() != 7 {
			t.Fatalf("base before the first frame: %v", base)
		}
		var game, prev, got demo.Frame
		for range rapid.IntRange(1, 5).Draw(t, "frames") {
			play(t, &game)
			m := &mvdv1.Frame{}
			wire.Changes(m, &prev, &game)
			prev.CopyFrom(&game)
			fold(&mvdv1.Entry{Body: &mvdv1.Entry_Frame{Frame: m}})
			if err := header.Configstrings.Apply(game.Configstrings); err != nil {
				t.Fatal(err)
			}
		}
		base := state.Base()
		h, err := wire.Header(base.GetGameState())
		if err = errors.Join(err, wire.Apply(&got, base.GetFrame())); err != nil {
			t.Fatal(err)
		}
		if !sameSlots(&got, &game) || !h.Configstrings.Equal(header.Configstrings) || h.Map != "q3dm17" || h.FPS != 30 || h.MaxClients != 8 {
			t.Fatalf("wrong base: %v", base)
		}
		if fold(&mvdv1.Entry{Body: &mvdv1.Entry_MapEnd{}}); state.Base() != nil {
			t.Fatal("there is a base after the map's end")
		}
	})
}

// The bytes here are worked out from docs/stream.md, and hold other clients' side of the contract.
func TestChangesLayout(t *testing.T) {
	var prev, f demo.Frame
	prev.AddEntity(2)
	prev.AddPlayer(1)
	f.AddEntity(3)
	e := f.AddEntity(0x102)
	e.State[1], e.State[9], e.SingleClient = 0x0A0B0C0D, 5, -1
	p := f.AddPlayer(4)
	p[0], p[116] = 1, 2

	var m mvdv1.Frame
	wire.Changes(&m, &prev, &f)
	entities := []byte{
		2, 0x80,
		3, 0, 0,
		2, 1, 0b1000011, 0b10, 0b10, 0b100000, 0x0D, 0x0C, 0x0B, 0x0A, 5, 0, 0, 0, 255, 255, 255, 255,
	}
	players := []byte{0x81, 4, 0b1, 0b1000000, 0b1, 0b10000, 1, 0, 0, 0, 2, 0, 0, 0}
	if !bytes.Equal(m.GetEntities(), entities) || !bytes.Equal(m.GetPlayers(), players) {
		t.Errorf("entities % x, players % x", m.GetEntities(), m.GetPlayers())
	}
	if wire.Changes(&m, &f, &f); len(m.GetEntities())+len(m.GetPlayers()) != 0 {
		t.Errorf("an unchanged frame lists slots: %v", &m)
	}
}

func TestWholeLayout(t *testing.T) {
	var f demo.Frame
	*f.AddEntity(0x102) = demo.Entity{State: msg.Entity{9}, Visibility: demo.Visibility{Flags: 7, SingleClient: 8}}
	f.AddPlayer(4)[0] = 6
	var m mvdv1.Frame
	wire.Whole(&m, &f)
	if !bytes.Equal(m.GetEntities(), padded(218, 2, 1, 7, 0, 0, 0, 8, 0, 0, 0, 9)) || !bytes.Equal(m.GetPlayers(), padded(469, 4, 6)) {
		t.Errorf("entities % x, players % x", m.GetEntities(), m.GetPlayers())
	}
}

func padded(size int, start ...byte) []byte {
	return append(start, make([]byte, size-len(start))...)
}

var badFrames = []struct {
	cause string
	frame *mvdv1.Frame
}{
	{"form", nil},
	{"form 9", &mvdv1.Frame{Form: 9}},
	{"size of the entities is 217", &mvdv1.Frame{Form: whole, Entities: padded(217)}},
	{"size of the players is 470", &mvdv1.Frame{Form: whole, Players: padded(470)}},
	{"entity slot 1023 is outside", &mvdv1.Frame{Form: whole, Entities: padded(218, 0xFF, 3)}},
	{"player slot 64 is outside", &mvdv1.Frame{Form: whole, Players: padded(469, 64)}},
	{"entity slot 0 is out of order", &mvdv1.Frame{Form: whole, Entities: padded(2 * 218)}},
	{"player slot 0 is out of order", &mvdv1.Frame{Form: whole, Players: padded(2*469, 5)}},
	{"size of the entities", &mvdv1.Frame{Form: changes, Entities: []byte{1}}},
	{"size of entity 1", &mvdv1.Frame{Form: changes, Entities: []byte{1, 0}}},
	{"size of entity 1", &mvdv1.Frame{Form: changes, Entities: []byte{1, 0, 3, 0}}},
	{"size of entity 1", &mvdv1.Frame{Form: changes, Entities: []byte{1, 0, 1, 1, 0, 0, 0}}},
	{"size of player 1", &mvdv1.Frame{Form: changes, Players: []byte{1, 0}}},
	{"size of player 1", &mvdv1.Frame{Form: changes, Players: []byte{1, 0, 1}}},
	{"size of player 1", &mvdv1.Frame{Form: changes, Players: []byte{1, 1, 0, 1, 0}}},
	{"word 54", &mvdv1.Frame{Form: changes, Entities: padded(8, 1, 0, 0x40, 0x40)}},
	{"word 117", &mvdv1.Frame{Form: changes, Players: padded(8, 1, 0, 0x40, 0x20)}},
	{"entity slot 1023 is outside", &mvdv1.Frame{Form: changes, Entities: []byte{0xFF, 0x83}}},
	{"player slot 64 is outside", &mvdv1.Frame{Form: changes, Players: []byte{0xC0}}},
	{"entity slot 1 is out of order", &mvdv1.Frame{Form: changes, Entities: []byte{1, 0x80, 1, 0, 0}}},
	{"player slot 1 is out of order", &mvdv1.Frame{Form: changes, Players: []byte{0x82, 0x81}}},
	{"index 1024", &mvdv1.Frame{Form: changes, Configstrings: []*mvdv1.Configstring{{Index: 1024}}}},
	{"limit is 8191", &mvdv1.Frame{Form: changes, Configstrings: []*mvdv1.Configstring{{Value: padded(8192)}}}},
	{"target 64", &mvdv1.Frame{Form: changes, Commands: []*mvdv1.Command{{Target: 64}}}},
	{"length of a command", &mvdv1.Frame{Form: changes, Commands: []*mvdv1.Command{{Text: padded(demo.MaxCommandLength + 1)}}}},
}

func TestBadFramesNameTheirCause(t *testing.T) {
	for _, c := range badFrames {
		if err := wire.Apply(&demo.Frame{}, c.frame); !errors.Is(err, wire.ErrInvalid) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want an error with %q", err, c.cause)
		}
	}
}

func TestBadGameStatesNameTheirCause(t *testing.T) {
	for cause, gs := range map[string]*mvdv1.GameState{
		"sv_fps 0":       nil,
		"max clients 65": {SvFps: 20, MaxClients: 65},
		"zero byte":      {SvFps: 20, MaxClients: 8, Map: []byte("a\x00b")},
		"index 1024":     {SvFps: 20, MaxClients: 8, Configstrings: []*mvdv1.Configstring{{Index: 1024}}},
		"limit is 8191":  {SvFps: 20, MaxClients: 8, Configstrings: []*mvdv1.Configstring{{Value: padded(8192)}}},
	} {
		if _, err := wire.Header(gs); !errors.Is(err, wire.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestApplyDoesNotAllocate(t *testing.T) {
	f := demo.Frame{Commands: []demo.Command{{Target: demo.Everyone, Text: []byte("print hi")}}}
	f.AddEntity(70).State[3] = 1
	f.AddPlayer(3)[100] = 1
	var a, b mvdv1.Frame
	wire.Whole(&a, &f)
	wire.Changes(&b, &demo.Frame{}, &f)
	var state demo.Frame
	allocs := testing.AllocsPerRun(10, func() {
		if err := errors.Join(wire.Apply(&state, &a), wire.Apply(&state, &b)); err != nil {
			t.Fatal(err)
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// FuzzApply checks that whatever is accepted can be sent on in both forms.
func FuzzApply(f *testing.F) {
	seeds := []*mvdv1.Frame{{Form: changes, Entities: []byte{1, 0, 1, 1, 9, 0, 0, 0}, Players: []byte{2, 0, 0}}}
	for _, c := range badFrames {
		seeds = append(seeds, c.frame)
	}
	for _, seed := range seeds {
		data, err := proto.Marshal(seed)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var m, a, b mvdv1.Frame
		var state demo.Frame
		if proto.Unmarshal(data, &m) != nil {
			return
		}
		if err := wire.Apply(&state, &m); err != nil {
			if !errors.Is(err, wire.ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		wire.Whole(&a, &state)
		wire.Changes(&b, &demo.Frame{}, &state)
		for _, again := range []*mvdv1.Frame{&a, &b} {
			var got demo.Frame
			if err := wire.Apply(&got, again); err != nil || !sameFrame(&got, &state) {
				t.Fatalf("%v does not give the state back: %v", again.GetForm(), err)
			}
		}
	})
}
