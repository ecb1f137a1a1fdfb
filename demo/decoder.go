package demo

import (
	"fmt"
	"time"
)

// Decoder turns packets into frames, from any keyframe on. The zero value is ready for use.
type Decoder struct {
	frames   frameReader
	table    Configstrings
	clock    clock
	position int // of the next packet, unless that is a keyframe
}

// Configstrings returns the table after the last frame. The caller must not change it.
func (d *Decoder) Configstrings() *Configstrings { return &d.table }

// Begin makes the decoder ready for a recording's first packet, and gives it the configstrings from before that.
// The first frame then has only its own changes, as it does in a file.
func (d *Decoder) Begin(keyframe Packet) error {
	var r parsedPacket
	if err := keyframe.parse(&r); err != nil {
		return err
	}
	if err := checkOrder(r.position, 0); err != nil {
		return err
	}
	table, err := r.configstrings()
	if err == nil {
		*d = Decoder{table: *table}
	}
	return err
}

// Decode overwrites into with a packet's frame, whose number and elapsed time
// count from the first packet. A caller that applies each frame's configstring
// changes to an empty table always has the right table: the first frame sets every
// configstring, and a keyframe includes the changes of any packets that were skipped.
// After an error, decoding can go on at a keyframe.
func (d *Decoder) Decode(p Packet, into *Frame) error {
	if err := d.decode(p, into); err != nil {
		d.position = 0
		return fmt.Errorf("packet %d: %w", d.clock.frames, err)
	}
	return nil
}

func (d *Decoder) decode(p Packet, into *Frame) error {
	var r parsedPacket
	if err := p.parse(&r); err != nil {
		return err
	}
	if err := checkOrder(r.position, d.position); err != nil {
		return err
	}
	if err := d.frames.read(r.frame, into); err != nil {
		return err
	}
	if err := d.frames.applyVisibility(r.visibility); err != nil {
		return err
	}
	if r.position == 0 {
		table, err := r.configstrings()
		if err != nil {
			return err
		}
		table.apply(into.Configstrings)
		into.Configstrings = d.table.Changes(into.Configstrings[:0], table)
	}
	d.table.apply(into.Configstrings)
	d.frames.copyStates(into)
	into.Wall = r.wall
	if r.flags&packetHasGap != 0 {
		into.Gap = new(d.clock.place(r.gap))
	}
	d.clock.stamp(into)
	d.position = r.position + 1
	return nil
}

// checkOrder refuses a packet unless it is a keyframe or has the position in its run that is due.
func checkOrder(position, due int) error {
	switch {
	case position == 0 || position == due:
		return nil
	case due%KeyframeInterval == 0:
		return errorf(ErrInvalid, "a keyframe is needed here")
	}
	return errorf(ErrInvalid, "this is frame %d of its run, and frame %d is due", position, due)
}

// clock numbers frames and works out their elapsed time.
type clock struct {
	frames     int
	elapsed    time.Duration // of the last frame
	serverTime int32         // of the last frame
}

// at returns the elapsed time that a next frame would have.
func (c *clock) at(serverTime int32) time.Duration {
	if c.frames == 0 {
		return 0
	}
	return max(c.elapsed+Step(c.serverTime, serverTime), c.elapsed) // even if the sum overflows
}

func (c *clock) tick(serverTime int32) {
	*c = clock{c.frames + 1, c.at(serverTime), serverTime}
}

func (c *clock) stamp(f *Frame) {
	c.tick(f.ServerTime)
	f.Number, f.Elapsed = c.frames-1, c.elapsed
}

// place returns g with the frame number and the elapsed time of a gap before the next frame.
func (c *clock) place(g Gap) Gap {
	g.Frame, g.Elapsed = c.frames, c.elapsed
	g.Lost, g.Duration = max(g.Lost, 0), max(g.Duration.Truncate(time.Millisecond), 0)
	return g
}
