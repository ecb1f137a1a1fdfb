package demo

import (
	"iter"
	"time"

	"github.com/q3mvd/mvd/msg"
)

// Frame is the state of a game after one server frame. A raw frame has the words as
// the server had them. A decoded frame has each field cut to its width in the bit stream.
// The zero value is an empty frame. Its memory grows with the highest slot in use, and is reused.
//
// Copy a frame with [Frame.CopyFrom], since assignment shares its states.
type Frame struct {
	ServerTime    int32          // milliseconds; may stand still or jump back
	Configstrings []Configstring // changes in this frame
	Commands      []Command      // in the order issued
	Wall          time.Time      // when it was captured, or zero if unknown
	Gap           *Gap           // frames lost just before this one, or nil

	// Readers fill these in, and writers ignore them.
	Number   int           // counted from 0
	Elapsed  time.Duration // since the first frame; never decreases
	Keyframe bool

	entities slots[Entity]
	players  slots[msg.Player]
	text     []byte // backs the text that CopyFrom copies
}

// Entity is the state of an entity, and who may see it.
type Entity struct {
	State msg.Entity
	Visibility
}

// Visibility holds the engine's rule for sending an entity to clients. It is
// zero in frames from a file without a trailer.
type Visibility struct {
	Flags        uint32 // svFlags
	SingleClient int32
}

// Bits of [Visibility.Flags]. Others occur, and are kept.
const (
	FlagNoClient        = 0x001 // never sent, and never recorded
	FlagClientMask      = 0x002 // SingleClient is a mask of the clients who see it
	FlagBot             = 0x008
	FlagBroadcast       = 0x020 // sent wherever the client is
	FlagSingleClient    = 0x100 // only SingleClient sees it
	FlagNotSingleClient = 0x800 // all but SingleClient see it
)

// VisibleTo reports whether the flags let the client in a slot see the entity.
func (v Visibility) VisibleTo(slot int) bool {
	single := int(v.SingleClient) == slot
	switch {
	case v.Flags&FlagNoClient != 0,
		v.Flags&FlagSingleClient != 0 && !single,
		v.Flags&FlagNotSingleClient != 0 && single,
		v.Flags&FlagClientMask != 0 && uint32(v.SingleClient)>>uint(slot)&1 == 0:
		return false
	}
	return true
}

// Everyone is the target of a command that goes to all clients.
const Everyone = 255

// Command is a server command, such as a line of chat.
type Command struct {
	Target int // a player's slot, or Everyone
	Text   []byte
}

// Entity returns the entity in a slot, or nil if the slot is not active. The
// pointer is valid until an entity is added.
func (f *Frame) Entity(slot int) *Entity { return f.entities.get(slot) }

// AddEntity returns the entity in a slot, which it first makes active and all
// zero if it was not active. It returns nil if there is no such slot.
func (f *Frame) AddEntity(slot int) *Entity { return f.entities.add(slot, msg.MaxEntities) }

// RemoveEntity makes a slot inactive. It may be called while ranging.
func (f *Frame) RemoveEntity(slot int) { f.entities.remove(slot) }

// Entities visits the active entities by ascending slot.
func (f *Frame) Entities() iter.Seq2[int, *Entity] { return f.entities.all() }

// EntityCount returns the number of active entities.
func (f *Frame) EntityCount() int { return f.entities.active.count() }

// EntityMask returns the active entity slots: slot s is bit s%64 of word s/64.
func (f *Frame) EntityMask() [16]uint64 { return f.entities.active }

// Player returns the player in a slot, or nil if the slot is not active. The
// pointer is valid until a player is added.
func (f *Frame) Player(slot int) *msg.Player { return f.players.get(slot) }

// AddPlayer returns the player in a slot, which it first makes active and all
// zero if it was not active. It returns nil if there is no such slot.
func (f *Frame) AddPlayer(slot int) *msg.Player { return f.players.add(slot, msg.MaxClients) }

// RemovePlayer makes a slot inactive. It may be called while ranging.
func (f *Frame) RemovePlayer(slot int) { f.players.remove(slot) }

// Players visits the active players by ascending slot.
func (f *Frame) Players() iter.Seq2[int, *msg.Player] { return f.players.all() }

// PlayerCount returns the number of active players.
func (f *Frame) PlayerCount() int { return f.players.active.count() }

// PlayerMask returns the active player slots: slot s is bit s.
func (f *Frame) PlayerMask() uint64 { return f.players.active[0] }

// Reset empties the frame and keeps its memory.
func (f *Frame) Reset() {
	*f = Frame{
		Configstrings: f.Configstrings[:0],
		Commands:      f.Commands[:0],
		entities:      slots[Entity]{items: f.entities.items},
		players:       slots[msg.Player]{items: f.players.items},
		text:          f.text[:0],
	}
}

// CopyFrom makes f a copy of from that shares no memory with it.
func (f *Frame) CopyFrom(from *Frame) {
	if f == from {
		return
	}
	f.ServerTime, f.Wall, f.Gap = from.ServerTime, from.Wall, nil
	f.Number, f.Elapsed, f.Keyframe = from.Number, from.Elapsed, from.Keyframe
	if from.Gap != nil {
		f.Gap = new(*from.Gap)
	}
	f.entities.copyFrom(&from.entities)
	f.players.copyFrom(&from.players)
	f.Configstrings, f.Commands, f.text = f.Configstrings[:0], f.Commands[:0], f.text[:0]
	for _, c := range from.Configstrings {
		f.Configstrings = append(f.Configstrings, Configstring{c.Index, f.keep(c.Value)})
	}
	for _, c := range from.Commands {
		f.Commands = append(f.Commands, Command{c.Target, f.keep(c.Text)})
	}
}

// keep returns a copy of text in the frame's own memory.
func (f *Frame) keep(text []byte) []byte {
	kept := f.reserve(len(text))
	copy(kept, text)
	return kept
}

// reserve returns n bytes of the frame's own memory.
func (f *Frame) reserve(n int) []byte {
	start := len(f.text)
	if start+n > cap(f.text) {
		// Earlier text stays in the old array, so there is nothing to move.
		start, f.text = 0, make([]byte, 0, 2*cap(f.text)+n)
	}
	f.text = f.text[:start+n]
	return f.text[start : start+n : start+n]
}

// Validate returns an error that names the limit if the frame cannot be encoded.
func (f *Frame) Validate() error {
	for _, c := range f.Configstrings {
		if err := c.validate(); err != nil {
			return err
		}
	}
	if len(f.Commands) > MaxCommands {
		return overLimit("the number of commands in a frame", len(f.Commands), MaxCommands)
	}
	total := 0
	for _, c := range f.Commands {
		total += len(c.Text)
		if err := validateCommand(c.Target, len(c.Text), total); err != nil {
			return err
		}
	}
	return nil
}

// validateCommand checks one command against the limits. total is the length of the
// frame's commands up to and including this one.
func validateCommand(target, length, total int) error {
	switch {
	case target != Everyone && (target < 0 || target >= msg.MaxClients):
		return errorf(ErrLimit, "command target %d is neither a slot from 0 to %d nor %d", target, msg.MaxClients-1, Everyone)
	case length > MaxCommandLength:
		return overLimit("the length of a command", length, MaxCommandLength)
	case total > MaxCommandBytes:
		return overLimit("the length of a frame's commands", total, MaxCommandBytes)
	}
	return nil
}
