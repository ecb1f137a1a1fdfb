package clienttest

import (
	"github.com/q3mvd/mvd/msg"
)

// mix applies the legacy dialect's scrambling.
func mix(data []byte, from int, key byte, command string) {
	for i := from; i < len(data); i++ {
		if command != "" {
			key ^= asRead(command[(i-from)%len(command)]) << (i % 2)
		}
		data[i] ^= key
	}
}

func asRead(b byte) byte {
	if b >= 128 || b == '%' {
		return '.'
	}
	return b
}

func (c *Client) checksum(number uint32) uint32 {
	return uint32(c.challenge) ^ number*uint32(c.challenge)
}

// unwrap returns the message that a packet completes, or nil.
func (c *Client) unwrap(packet []byte) (int32, []byte) {
	head, data := le.Uint32(packet), packet[4:]
	number := head &^ (1 << 31)
	if !c.options.Legacy {
		if le.Uint32(data) != c.checksum(number) {
			return 0, nil
		}
		data = data[4:]
	}
	if !c.connected || number <= c.received {
		return 0, nil
	}
	if number != head {
		if number != c.gathering {
			c.gathering, c.fragments = number, nil
		}
		if int(le.Uint16(data)) != len(c.fragments) {
			return 0, nil
		}
		if c.fragments = append(c.fragments, data[4:]...); le.Uint16(data[2:]) == 1300 {
			return 0, nil
		}
		data = c.fragments
	}
	if c.received = number; c.options.Legacy {
		var bits msg.Reader
		bits.Reset(data[:min(len(data), 8)])
		mix(data, 4, byte(uint32(c.challenge)^number), c.commands[bits.ReadBits(32)])
	}
	return int32(number), data
}

// skim reads a message up to the time of its snapshot.
func (c *Client) skim(data []byte) {
	const opCommand, opSnapshot = 5, 7
	bits := &c.bits
	bits.Reset(data)
	c.acknowledged = int(bits.ReadBits(32))
	op := bits.ReadBits(8)
	for ; op == opCommand; op = bits.ReadBits(8) {
		number, command := int32(bits.ReadBits(32)), []byte(nil)
		for b := bits.ReadBits(8); b != 0; b = bits.ReadBits(8) {
			command = append(command, byte(b))
		}
		c.takeCommand(number, string(command))
	}
	if c.hasSnapshot = op == opSnapshot; c.hasSnapshot {
		c.noteSnapshot(int32(bits.ReadBits(32)))
	}
}

// transmit sends the commands that are not acknowledged, and one move.
func (c *Client) transmit() {
	const opMove, opMoveNoDelta, opCommand, opEnd = 2, 3, 4, 5
	var w msg.Writer
	for _, long := range []uint32{uint32(c.serverID), c.received, uint32(c.serverCommand)} {
		w.WriteBits(long, 32)
	}
	for number := c.acknowledged + 1; number < len(c.commands); number++ {
		w.WriteBits(opCommand, 8)
		w.WriteBits(uint32(number), 32)
		w.WriteData([]byte(c.commands[number] + "\x00"))
	}
	last := c.serverCommands[c.serverCommand&63]
	if c.serverID != 0 {
		if c.hasSnapshot {
			w.WriteBits(opMove, 8)
		} else {
			w.WriteBits(opMoveNoDelta, 8)
		}
		c.writeMove(&w, last)
	}
	w.WriteBits(opEnd, 8)
	data := w.Bytes()
	if c.sent++; c.options.Legacy {
		mix(data, 12, byte(uint32(c.challenge^c.serverID)^c.received), last)
	}
	c.writePackets(data)
}

func (c *Client) writeMove(w *msg.Writer, lastCommand string) {
	var hash uint32
	for i := range min(len(lastCommand), 32) {
		hash += uint32(asRead(lastCommand[i])) * uint32(119+i)
	}
	now := uint32(c.now())
	key := c.received ^ hash ^ hash>>10 ^ hash>>20 ^ now
	w.WriteBits(1, 8) // moves
	w.WriteBits(0, 1) // a whole time follows
	w.WriteBits(now, 32)
	w.WriteBits(1, 1) // and so do the fields
	widths := [...]int{16, 16, 16, 8, 8, 8, 16, 8}
	for i, value := range [8]uint32{1: uint32(c.keys.Yaw), 3: uint32(c.keys.Forward), 6: uint32(c.keys.Buttons)} {
		w.WriteBits(1, 1)
		w.WriteBits(value^key, widths[i])
	}
}

func (c *Client) writePackets(data []byte) {
	head := func(mark uint32) []byte {
		packet := le.AppendUint16(le.AppendUint32(nil, c.sent|mark), c.qport)
		if !c.options.Legacy {
			packet = le.AppendUint32(packet, c.checksum(c.sent))
		}
		return packet
	}
	if len(data) < 1300 {
		_, _ = c.conn.Write(append(head(0), data...))
		return
	}
	for at := 0; at <= len(data); at += 1300 {
		piece := data[at:min(at+1300, len(data))]
		_, _ = c.conn.Write(append(le.AppendUint16(le.AppendUint16(head(1<<31), uint16(at)), uint16(len(piece))), piece...))
	}
}
