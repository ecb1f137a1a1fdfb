package netchan

import (
	"encoding/binary"
	"slices"

	"github.com/q3mvd/mvd/demo/clientdemo/message"
)

const (
	fragmentBit  = 1 << 31
	fragmentSize = 1300 // a shorter fragment is the last of its message
	maxMessage   = 16384

	// The legacy dialect leaves the first bytes of a message plain, since the key is made from them.
	plainToClient, plainToServer = 4, 12
)

var le = binary.LittleEndian

// Channel is the connection to one client.
type Channel struct {
	challenge uint32
	// heard says that a message has come. Only that shows the dialect: a client asks for protocol 71 in both.
	heard, legacy bool

	serverID uint16 // of the last game state
	loaded   bool   // the client has had a game state

	received  uint32 // the number of the client's last message
	gathering uint32 // and of the one whose fragments are coming
	fragments []byte

	lastCommand message.Command   // the client's
	commands    []message.Command // the server's, from the last that was acknowledged on

	sent   uint32 // the number of the server's last message
	unsent []byte // that message, while fragments of it are to be sent
	offset int
}

// NewChannel returns the channel of a client that has connected with a challenge.
func NewChannel(challenge int32) *Channel {
	return &Channel{challenge: uint32(challenge), serverID: uint16(challenge >> 8), commands: []message.Command{{}}}
}

// QPort returns the qport of a packet that is no request.
func QPort(packet []byte) (qport uint16, ok bool) {
	if len(packet) < 6 {
		return 0, false
	}
	return le.Uint16(packet[4:]), true
}

// NewServerID returns the id of the next game state. A client repeats the id of the one that it has in each
// message. It has 16 bits, since a longer one can push the start of a message beyond the plain bytes.
func (c *Channel) NewServerID() int {
	c.serverID = max(c.serverID+1, 1)
	return int(c.serverID)
}

// Next returns the number that the next message gets.
func (c *Channel) Next() int32 { return int32(c.sent + 1) }

// LastCommand returns the number of the client's last command, which every message has to acknowledge.
func (c *Channel) LastCommand() int32 { return c.lastCommand.Number }

func (c *Channel) checksum(number uint32) uint32 { return c.challenge ^ number*c.challenge }

// Send begins to send a message that holds these commands, and appends its first packet to dst. It
// overwrites data. If the message takes more packets, [Channel.Busy] is then true.
func (c *Channel) Send(dst, data []byte, commands []message.Command) []byte {
	for _, command := range commands {
		if command.Number > c.commands[len(c.commands)-1].Number {
			c.commands = append(c.commands, command)
		}
	}
	c.sent, c.unsent = c.sent+1, nil
	if c.legacy {
		scramble(data, plainToClient, byte(c.challenge^c.sent), c.lastCommand.Text)
	}
	if len(data) < fragmentSize {
		return append(c.appendHead(dst, 0), data...)
	}
	c.unsent, c.offset = slices.Clone(data), 0
	return c.SendMore(dst)
}

// Busy reports whether fragments of the last message are still to be sent.
func (c *Channel) Busy() bool { return c.unsent != nil }

// SendMore appends the next fragment to dst. The channel must be busy.
func (c *Channel) SendMore(dst []byte) []byte {
	piece := c.unsent[c.offset:min(c.offset+fragmentSize, len(c.unsent))]
	dst = le.AppendUint16(le.AppendUint16(c.appendHead(dst, fragmentBit), uint16(c.offset)), uint16(len(piece)))
	if c.offset += len(piece); len(piece) < fragmentSize {
		c.unsent = nil
	}
	return append(dst, piece...)
}

func (c *Channel) appendHead(dst []byte, mark uint32) []byte {
	if dst = le.AppendUint32(dst, c.sent|mark); c.legacy {
		return dst
	}
	return le.AppendUint32(dst, c.checksum(c.sent))
}

// Receive takes a packet, which it may overwrite. It reports whether that completed a message,
// which is then in into. A packet that is late or malformed changes nothing in the channel's state.
func (c *Channel) Receive(packet []byte, into *Input) bool {
	if len(packet) < 6 {
		return false
	}
	head, data := le.Uint32(packet), packet[6:]
	number, legacy := head&^fragmentBit, c.legacy
	summed := len(data) >= 4 && le.Uint32(data) == c.checksum(number)
	if !c.heard {
		legacy = !summed
	}
	if number <= c.received || !legacy && !summed {
		return false
	}
	if !legacy {
		data = data[4:]
	}
	if head&fragmentBit != 0 {
		if data = c.gather(number, data); data == nil {
			return false
		}
	}
	if !c.read(data, legacy, into) {
		return false
	}
	c.heard, c.legacy, c.received, c.loaded = true, legacy, number, c.loaded || into.HasGamestate
	c.commands = slices.Delete(c.commands, 0, int(into.LastCommand-c.commands[0].Number))
	if n := len(into.Commands); n > 0 {
		c.lastCommand = message.Command{Number: c.lastCommand.Number + int32(n), Text: into.Commands[n-1]}
	}
	return true
}

// gather takes a fragment, and returns the whole message if it was the last.
func (c *Channel) gather(number uint32, data []byte) []byte {
	if number != c.gathering {
		c.gathering, c.fragments = number, nil
	}
	if len(data) < 4 {
		return nil
	}
	offset, size, piece := int(le.Uint16(data)), int(le.Uint16(data[2:])), data[4:]
	if offset != len(c.fragments) || size != len(piece) || offset+size > maxMessage {
		return nil
	}
	if c.fragments = append(c.fragments, piece...); size == fragmentSize {
		return nil
	}
	whole := c.fragments
	c.fragments = nil
	return whole
}

// keyByte returns a byte of a command as it counts in a key. A client reads these bytes as dots.
func keyByte(b byte) byte {
	if b > 127 || b == '%' {
		return '.'
	}
	return b
}

// scramble applies or removes the legacy dialect's scrambling. The key runs through the last command that the sender has received.
func scramble(data []byte, from int, key byte, command []byte) {
	for i, at := from, 0; i < len(data); i++ {
		if len(command) > 0 {
			key ^= keyByte(command[at]) << (i & 1)
			if at++; at == len(command) {
				at = 0
			}
		}
		data[i] ^= key
	}
}
