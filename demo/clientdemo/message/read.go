package message

import (
	"errors"
	"fmt"

	"github.com/q3mvd/mvd/msg"
)

// ErrMalformed is wrapped by every error of a [Reader].
var ErrMalformed = errors.New("malformed message")

// Reader reads the messages to one client in order. Like that client, it remembers the
// baselines, the recent snapshots and the number of the last command. The zero value is ready for use.
type Reader struct {
	bits    msg.Reader
	err     error
	message Message

	lastCommand int32
	baselines   []Entity
	recent      [MaxAge + 1]*Snapshot // by the low bits of the message's number
	spare       *Snapshot
}

// Read reads a message that has this number. The result is valid until the next call, but for
// its game state and its commands' text, which the caller may keep. It lacks the commands that earlier
// messages had. As in the game, a snapshot whose base never arrived is left out. Voice and downloads are skipped.
//
// On an error, the result has what came before the fault.
func (r *Reader) Read(number int32, data []byte) (*Message, error) {
	r.bits.Reset(data)
	r.err = nil
	r.message = Message{Acknowledged: r.long(), Commands: r.message.Commands[:0], Baselines: r.baselines}
	for r.ok() {
		switch op := r.bits.ReadBits(8); op {
		case opNothing:
		case opCommand:
			r.readCommand()
		case opGamestate:
			r.readGamestate()
		case opSnapshot:
			r.readSnapshot(number)
		case opEnd, opDownload, opSpeex, opOpus: // a server puts a download and voice last
			if r.ok() {
				return &r.message, nil
			}
		default:
			r.fail("no part of a message begins with %d", op)
		}
	}
	return &r.message, fmt.Errorf("%w: %w", ErrMalformed, r.err)
}

// IsFirst reports whether data begins as the first message to a client does: with a game state,
// or with a command that comes before one. It needs only the first 16 bytes.
func IsFirst(data []byte) bool {
	var bits msg.Reader
	bits.Reset(data)
	bits.ReadBits(32)
	op := bits.ReadBits(8)
	return bits.Err() == nil && (op == opGamestate || op == opCommand)
}

func (r *Reader) ok() bool {
	if r.err == nil {
		r.err = r.bits.Err()
	}
	return r.err == nil
}

// fail records a fault, unless there is an earlier one.
func (r *Reader) fail(format string, args ...any) {
	if r.ok() {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *Reader) long() int32 { return int32(r.bits.ReadBits(32)) }

// appendString reads text up to a zero byte. After an error every byte is zero, so the loop ends.
func (r *Reader) appendString(dst []byte) []byte {
	for c := r.bits.ReadBits(8); c != 0; c = r.bits.ReadBits(8) {
		dst = append(dst, byte(c))
	}
	return dst
}

func (r *Reader) readCommand() {
	var buf [1024]byte
	number, text := r.long(), r.appendString(buf[:0])
	if r.ok() && number > r.lastCommand {
		r.lastCommand = number
		r.message.Commands = append(r.message.Commands, Command{number, append([]byte(nil), text...)})
	}
}

func (r *Reader) readGamestate() {
	if r.message.Gamestate != nil || r.message.Snapshot != nil {
		r.fail("a game state is not the first in its message")
		return
	}
	g := &Gamestate{LastCommand: r.long(), Configstrings: make([][]byte, MaxConfigstrings)}
	r.message.Gamestate = g
	var baselines [msg.MaxEntities + 1]*msg.Entity
	for op := r.bits.ReadBits(8); op != opEnd && r.ok(); op = r.bits.ReadBits(8) {
		switch op {
		case opConfigstring:
			if index := r.bits.ReadBits(16); index < MaxConfigstrings {
				g.Configstrings[index] = r.appendString(nil)
			} else {
				r.fail("a game state has a configstring %d", index)
			}
		case opBaseline:
			slot := r.bits.ReadBits(msg.SlotBits)
			baselines[slot] = &msg.Entity{msg.EntityNumber: slot}
			r.bits.ReadEntity(baselines[slot])
		default:
			r.fail("no part of a game state begins with %d", op)
		}
	}
	for slot, state := range &baselines {
		if state != nil {
			g.Baselines = append(g.Baselines, Entity{slot, state})
		}
	}
	if g.Slot, g.ChecksumFeed = int(r.long()), r.long(); g.Slot < 0 || g.Slot >= msg.MaxClients {
		r.fail("a game state gives the client slot %d", g.Slot)
	}
	r.lastCommand, r.baselines, r.message.Baselines = g.LastCommand, g.Baselines, g.Baselines
	clear(r.recent[:])
}

func (r *Reader) readSnapshot(number int32) {
	if r.message.Snapshot != nil {
		r.fail("a message has two snapshots")
		return
	}
	if r.spare == nil {
		r.spare = new(Snapshot)
	}
	s := r.spare
	s.Number, s.ServerTime = number, r.long()
	age := int32(r.bits.ReadBits(8))
	s.Flags = uint8(r.bits.ReadBits(8))
	size := r.bits.ReadBits(8)
	if size > maxAreaMask {
		r.fail("a snapshot's area mask has %d bytes", size)
		return
	}
	s.AreaMask = append(s.AreaMask[:0], make([]byte, size)...)
	r.bits.ReadData(s.AreaMask)

	// The bits of a delta do not depend on its base, so a snapshot can be read past without that.
	base := r.recent[(number-age)&MaxAge]
	hasBase := age > 0 && base != nil && base.Number == number-age
	if !hasBase {
		base = &noSnapshot
	}
	s.Player = base.Player
	r.bits.ReadPlayer(&s.Player)
	r.readEntities(s, base.Entities)
	if !r.ok() || age > 0 && !hasBase {
		return
	}
	if r.message.Snapshot = s; hasBase {
		r.message.Base = base
	}
	r.spare, r.recent[number&MaxAge] = r.recent[number&MaxAge], s
}

// readEntities gives s the old entities, with the changes that the message lists.
func (r *Reader) readEntities(s *Snapshot, old []Entity) {
	s.states = s.states[:0]
	for last := -1; r.ok(); {
		slot := int(r.bits.ReadBits(msg.SlotBits))
		if slot <= last {
			r.fail("entity %d follows entity %d", slot, last)
			return
		}
		for ; len(old) > 0 && old[0].Slot < slot; old = old[1:] {
			s.add(old[0].Slot, old[0].State)
		}
		if last = slot; slot == msg.NoSlot {
			break
		}
		var from *msg.Entity
		if len(old) > 0 && old[0].Slot == slot {
			from, old = old[0].State, old[1:]
		} else {
			from = baselineOf(r.baselines, slot)
		}
		if removed := r.bits.ReadEntity(s.add(slot, from)); removed {
			s.states = s.states[:len(s.states)-1]
		}
	}
	s.listEntities()
}
