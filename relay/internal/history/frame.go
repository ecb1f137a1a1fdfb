package history

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/msg"
)

// Frame is a decoded frame that never changes. It shares with the frame before whatever is the same in both.
type Frame struct {
	Number     int
	ServerTime int32
	Entities   []Entity // by ascending slot
	Players    []Player // likewise
	Commands   []demo.Command
	Table      *Table // as the frame leaves it
}

// Entity is an entity's state, and who may see it.
type Entity struct {
	State *msg.Entity
	demo.Visibility
}

// Slot returns the entity's slot.
func (e Entity) Slot() int { return int(e.State[msg.EntityNumber]) }

// Player is the state of the client in a slot.
type Player struct {
	Slot  int
	State msg.Player
}

// Table is the configstrings, and what is read from them.
type Table struct {
	*demo.Configstrings
	Mod   *mod.Mod
	State mod.State
}

// Entity returns the state of the entity in a slot, or nil.
func (f *Frame) Entity(slot int) *msg.Entity {
	if i, ok := slices.BinarySearchFunc(f.Entities, slot, func(e Entity, slot int) int { return cmp.Compare(e.Slot(), slot) }); ok {
		return f.Entities[i].State
	}
	return nil
}

// Player returns the state of the client in a slot, or nil.
func (f *Frame) Player(slot int) *msg.Player {
	for i := range f.Players {
		if f.Players[i].Slot == slot {
			return &f.Players[i].State
		}
	}
	return nil
}

// freeze makes a Frame of f, after which the configstrings are table. before is the frame before it, or nil.
func freeze(number int, f *demo.Frame, table *demo.Configstrings, before *Frame) *Frame {
	out := &Frame{
		Number: number, ServerTime: f.ServerTime,
		Entities: make([]Entity, 0, f.EntityCount()), Players: make([]Player, 0, f.PlayerCount()),
	}
	var old []Entity
	if before != nil {
		old = before.Entities
	}
	for slot, e := range f.Entities() {
		for len(old) > 0 && old[0].Slot() < slot {
			old = old[1:]
		}
		if e.State[msg.EntityNumber] = uint32(slot); len(old) > 0 && *old[0].State == e.State {
			out.Entities = append(out.Entities, Entity{old[0].State, e.Visibility})
		} else {
			out.Entities = append(out.Entities, Entity{new(e.State), e.Visibility})
		}
	}
	for slot, p := range f.Players() {
		out.Players = append(out.Players, Player{slot, *p})
	}
	for _, c := range f.Commands {
		out.Commands = append(out.Commands, demo.Command{Target: c.Target, Text: bytes.Clone(c.Text)})
	}
	if before != nil && len(f.Configstrings) == 0 {
		out.Table = before.Table
	} else {
		m := mod.Of(table)
		out.Table = &Table{table.Clone(), m, m.State(table)}
	}
	return out
}

// Cursor gives one viewer the frames of one recording. It is quick for the frame after
// the last that it gave, and for the two that it gave last. The zero value is ready for use.
type Cursor struct {
	last, before *Frame
	decoder      *demo.Decoder // that has just decoded last, or nil
}

var scratchFrames = sync.Pool{New: func() any { return new(demo.Frame) }}

// Frame returns the frame with this number, which the contents must have.
func (c *Cursor) Frame(contents *Contents, number int) *Frame {
	for _, f := range [...]*Frame{c.last, c.before} {
		if f != nil && f.Number == number {
			return f
		}
	}
	f := contents.recording.newest[number%shared].Load()
	if f != nil && f.Number == number {
		c.decoder = nil
	} else {
		f = c.decode(contents, number)
	}
	c.before, c.last = c.last, f
	return f
}

func (c *Cursor) decode(contents *Contents, number int) *Frame {
	first, before := number, c.last
	if c.decoder == nil || before.Number != number-1 {
		c.decoder, before, first = new(demo.Decoder), nil, number-contents.Entries[number].packet.Position()
	}
	scratch := scratchFrames.Get().(*demo.Frame)
	defer scratchFrames.Put(scratch)
	for _, e := range contents.Entries[first : number+1] {
		if err := c.decoder.Decode(e.packet, scratch); err != nil {
			panic(err) // the packets were encoded here, and never left memory
		}
	}
	return freeze(number, scratch, c.decoder.Configstrings(), before)
}
