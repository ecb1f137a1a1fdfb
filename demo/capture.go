package demo

import (
	"io"

	"github.com/q3mvd/mvd/msg"
)

// CaptureReader reads a raw capture: what a game server had in memory after each
// frame. It leaves out entities with [FlagNoClient].
type CaptureReader struct {
	in     input
	header Header
	clock  clock
}

// NewCaptureReader reads the header of a capture that is not compressed.
// [NewSource] also takes one that is.
func NewCaptureReader(r io.Reader) (*CaptureReader, error) {
	c := &CaptureReader{in: input{src: r}}
	var err error
	if c.header, _, err = readHeader(&c.in, magicCapture); err != nil {
		return nil, err
	}
	return c, nil
}

// Header describes the recording.
func (c *CaptureReader) Header() Header { return c.header }

// Next overwrites into with the next frame, or returns io.EOF.
func (c *CaptureReader) Next(into *Frame) error {
	in, offset := &c.in, c.in.offset
	if !in.more() && in.err == nil {
		return io.EOF
	}
	into.Reset()
	into.ServerTime = in.i32()
	c.readEntities(into)
	c.readPlayers(into)
	c.readText(into)
	if in.err != nil {
		return atFrame(c.clock.frames, offset, in.err)
	}
	c.clock.stamp(into)
	return nil
}

func (c *CaptureReader) readEntities(into *Frame) {
	const stateAt = 10
	for n := c.in.u16(); n > 0; n-- {
		raw := c.in.take(stateAt + msg.EntitySize)
		if raw == nil {
			return
		}
		slot, v := int(le.Uint16(raw)), Visibility{le.Uint32(raw[2:]), int32(le.Uint32(raw[6:]))}
		if v.Flags&FlagNoClient != 0 {
			continue
		}
		if slot >= msg.MaxEntities || into.Entity(slot) != nil {
			c.in.fail(errorf(ErrCorrupt, "entity slot %d is listed twice or is above %d", slot, msg.MaxEntities-1))
			return
		}
		e := into.AddEntity(slot)
		e.Visibility = v
		e.State.Load((*[msg.EntitySize]byte)(raw[stateAt:]))
	}
}

func (c *CaptureReader) readPlayers(into *Frame) {
	for n := c.in.u8(); n > 0; n-- {
		raw := c.in.take(1 + msg.PlayerSize)
		if raw == nil {
			return
		}
		slot := int(raw[0])
		if slot >= msg.MaxClients || into.Player(slot) != nil {
			c.in.fail(errorf(ErrCorrupt, "player slot %d is listed twice or is above %d", slot, msg.MaxClients-1))
			return
		}
		into.AddPlayer(slot).Load((*[msg.PlayerSize]byte)(raw[1:]))
	}
}

func (c *CaptureReader) readText(into *Frame) {
	in := &c.in
	n := in.u16()
	if n > MaxConfigstrings {
		in.fail(overLimit("the number of configstrings in a frame", n, MaxConfigstrings))
	}
	for ; n > 0 && in.err == nil; n-- {
		change := Configstring{in.u16(), into.keep(in.take(in.u16()))}
		in.fail(change.validate())
		into.Configstrings = append(into.Configstrings, change)
	}
	if n = in.u16(); n > MaxCommands {
		in.fail(overLimit("the number of commands in a frame", n, MaxCommands))
	}
	for total := 0; n > 0 && in.err == nil; n-- {
		target, length := in.u8(), in.u16()
		total += length
		in.fail(validateCommand(target, length, total))
		into.Commands = append(into.Commands, Command{target, into.keep(in.take(length))})
	}
}
