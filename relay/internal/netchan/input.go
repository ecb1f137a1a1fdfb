package netchan

import (
	"bytes"

	"github.com/q3mvd/mvd/msg"
)

// The numbers that begin the parts of a client's message.
const (
	opMove        = 2
	opMoveNoDelta = 3
	opCommand     = 4
	opEnd         = 5
)

const (
	maxMoves         = 32
	maxCommandLength = 1023
	// recentIDs is how many game states a client may be behind.
	recentIDs = 8
)

// Input is one message from a client. The zero value is ready for use, and its memory is reused.
type Input struct {
	HasGamestate bool  // the client has the last game state
	LastMessage  int32 // the last that it has received
	LastCommand  int32 // likewise

	Commands [][]byte // those that are new; the caller may keep them, and must not change them
	Moves    []Move   // oldest first; they repeat those of earlier messages
	// NoDelta says, with moves, that LastMessage is not a snapshot to build on.
	NoDelta bool

	bits msg.Reader
}

// Move is the state of a client's keys and mouse at one of its frames.
type Move struct {
	Time               int32
	Angles             [3]uint16 // 65536 is a full turn
	Forward, Right, Up int8
	Buttons            uint16
}

func (in *Input) long() int32 { return int32(in.bits.ReadBits(32)) }

// readHead returns the id of the client's game state.
func (in *Input) readHead(data []byte) (serverID int32) {
	in.bits.Reset(data)
	serverID, in.LastMessage, in.LastCommand = in.long(), in.long(), in.long()
	return serverID
}

// read reports whether data is a sound message, which answers what the channel has sent.
func (c *Channel) read(data []byte, legacy bool, in *Input) bool {
	serverID := in.readHead(data)
	known := serverID == 0 && !c.loaded || serverID>>16 == 0 && c.serverID-uint16(serverID) < recentIDs
	index := int64(in.LastCommand) - int64(c.commands[0].Number)
	if !known || uint32(in.LastMessage) > c.sent || index < 0 || index >= int64(len(c.commands)) {
		return false
	}
	key := c.commands[index].Text
	if legacy {
		scramble(data, plainToServer, byte(int32(c.challenge)^serverID^in.LastMessage), key)
		if last := in.LastCommand; in.readHead(data) != serverID || in.LastCommand != last {
			return false
		}
	}
	in.HasGamestate, in.Commands, in.Moves = c.sent > 0 && serverID == int32(c.serverID), in.Commands[:0], in.Moves[:0]

	op := in.bits.ReadBits(8)
	for ; op == opCommand; op = in.bits.ReadBits(8) {
		if !in.readCommand(c.lastCommand.Number + int32(len(in.Commands)) + 1) {
			return false
		}
	}
	if in.NoDelta = op == opMoveNoDelta; op == opMove || op == opMoveNoDelta {
		if !in.readMoves(uint32(in.LastMessage) ^ hash(key)) {
			return false
		}
		op = in.bits.ReadBits(8)
	}
	return op == opEnd && in.bits.Err() == nil
}

// readCommand keeps the command if it is the one that is due. It reports false if one before it is missing.
func (in *Input) readCommand(due int32) bool {
	var buffer [maxCommandLength]byte
	number, text := in.long(), buffer[:0]
	for b := in.bits.ReadBits(8); b != 0; b = in.bits.ReadBits(8) {
		if len(text) == maxCommandLength {
			return false
		}
		text = append(text, byte(b))
	}
	if number == due {
		in.Commands = append(in.Commands, bytes.Clone(text))
	}
	return number <= due
}

// readMoves reads moves that are each a delta of the one before. The fields that changed are mixed with a key.
func (in *Input) readMoves(key uint32) bool {
	count := in.bits.ReadBits(8)
	if count == 0 || count > maxMoves {
		return false
	}
	var m Move
	field := func(old uint32, width int) uint32 {
		if in.bits.ReadBits(1) == 0 {
			return old
		}
		return in.bits.ReadBits(width) ^ key ^ uint32(m.Time)
	}
	for range count {
		if in.bits.ReadBits(1) == 1 {
			m.Time += int32(in.bits.ReadBits(8))
		} else {
			m.Time = in.long()
		}
		if in.bits.ReadBits(1) == 1 {
			for i, angle := range m.Angles {
				m.Angles[i] = uint16(field(uint32(angle), 16))
			}
			for _, speed := range [...]*int8{&m.Forward, &m.Right, &m.Up} {
				*speed = max(int8(field(uint32(*speed), 8)), -127)
			}
			m.Buttons = uint16(field(uint32(m.Buttons), 16))
			field(0, 8) // the weapon
		}
		in.Moves = append(in.Moves, m)
	}
	return true
}

// hash is a command's share in the key of the moves.
func hash(command []byte) uint32 {
	var sum uint32
	for i, b := range command[:min(len(command), 32)] {
		sum += uint32(keyByte(b)) * uint32(119+i)
	}
	return sum ^ sum>>10 ^ sum>>20
}
