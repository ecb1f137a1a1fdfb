package demo

import (
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/q3mvd/mvd/msg"
)

// frameReader decodes what frameWriter writes. After an error, it can go on only at a keyframe.
type frameReader struct {
	state
	bits        msg.Reader
	untyped     bool // the frames are those of TVD1
	hasBaseline bool // there is a state for a delta frame to build on
	textAt      int  // the bit at which the last frame's configstrings begin
}

// read applies a frame's bit stream to the state. It resets into and sets its time,
// type, configstrings and commands. copyStates adds the entities and players.
func (r *frameReader) read(data []byte, into *Frame) error {
	into.Reset()
	r.bits.Reset(data)
	err := r.readParts(into)
	// A broken stream reads as zeros. Report the break, and not an error that those zeros caused.
	if broken := r.bits.Err(); broken != nil {
		err = fmt.Errorf("%w: %w", ErrCorrupt, broken)
	}
	if used := r.bits.BitLen()/8 + 1; err == nil && used != len(data) {
		err = errorf(ErrCorrupt, "the frame's size is %d, and its content takes %d bytes", len(data), used)
	}
	r.hasBaseline = err == nil
	return err
}

func (r *frameReader) readParts(into *Frame) error {
	into.ServerTime = int32(r.bits.ReadBits(32))
	if !r.untyped {
		switch kind := r.bits.ReadBits(16); {
		case kind > uint32(keyFrame):
			return errorf(ErrCorrupt, "frame type %d with flags %d is unknown", kind&0xFF, kind>>8)
		case kind == uint32(keyFrame):
			into.Keyframe = true
			r.clear()
		case !r.hasBaseline:
			return errorf(ErrCorrupt, "a delta frame has no keyframe before it")
		}
	}
	if err := r.readEntities(into.Keyframe); err != nil {
		return err
	}
	if err := r.readPlayers(); err != nil {
		return err
	}
	r.textAt = r.bits.BitLen()
	return readText(&r.bits, into)
}

func (r *frameReader) readMask(words int) (mask slotMask) {
	var raw [len(mask) * 8]byte
	r.bits.ReadData(raw[:8*words])
	for i := range words {
		mask[i] = le.Uint64(raw[8*i:])
	}
	return mask
}

func (r *frameReader) readEntities(keyframe bool) error {
	mask, was := r.readMask(len(slotMask{})), r.entities.active
	if mask.has(msg.NoSlot) {
		return errorf(ErrCorrupt, "the entity mask holds slot %d", msg.NoSlot)
	}
	r.entities.activate(&mask)
	items := r.entities.items
	for i, word := range &mask {
		for word &^= was[i]; word != 0; word &= word - 1 {
			slot := i<<6 + bits.TrailingZeros64(word)
			items[slot].State[msg.EntityNumber] = uint32(slot)
		}
	}
	for count, last := 0, -1; ; count++ {
		slot := int(r.bits.ReadBits(msg.SlotBits))
		switch {
		case slot == msg.NoSlot && keyframe && count != mask.count():
			return errorf(ErrCorrupt, "a keyframe has %d of its %d entities", count, mask.count())
		case slot == msg.NoSlot:
			return nil
		case slot <= last:
			return errorf(ErrCorrupt, "entity %d follows entity %d", slot, last)
		case !mask.has(slot):
			return errorf(ErrCorrupt, "entity %d has a delta and is not in the mask", slot)
		case r.bits.ReadEntity(&items[slot].State):
			return errorf(ErrCorrupt, "entity %d is in the mask and marked as removed", slot)
		}
		last = slot
	}
}

func (r *frameReader) readPlayers() error {
	mask := r.readMask(1)
	r.players.activate(&mask)
	for word := mask[0]; word != 0; word &= word - 1 {
		slot := bits.TrailingZeros64(word)
		if got := int(r.bits.ReadBits(8)); got != slot {
			return errorf(ErrCorrupt, "player %d stands where the mask has player %d", got, slot)
		}
		r.bits.ReadPlayer(&r.players.items[slot])
	}
	return nil
}

// readText adds a frame's configstrings and commands to into.
func readText(r *msg.Reader, into *Frame) error {
	count := int(r.ReadBits(16))
	if count > MaxConfigstrings {
		return overLimit("the number of configstrings in a frame", count, MaxConfigstrings)
	}
	for ; count > 0 && r.Err() == nil; count-- {
		c := Configstring{Index: int(r.ReadBits(16)), Value: into.reserve(int(r.ReadBits(16)))}
		if err := c.validate(); err != nil {
			return err
		}
		r.ReadData(c.Value)
		into.Configstrings = append(into.Configstrings, c)
	}
	if count = int(r.ReadBits(16)); count > MaxCommands {
		return overLimit("the number of commands in a frame", count, MaxCommands)
	}
	for total := 0; count > 0 && r.Err() == nil; count-- {
		target, length := int(r.ReadBits(8)), int(r.ReadBits(16))
		total += length
		if err := validateCommand(target, length, total); err != nil {
			return err
		}
		c := Command{target, into.reserve(length)}
		r.ReadData(c.Text)
		into.Commands = append(into.Commands, c)
	}
	return nil
}

// applyVisibility applies changes of visibility flags, in the form that appendVisibility writes.
func (s *state) applyVisibility(changes []byte) error {
	in := input{data: changes}
	for in.more() {
		slot := int(in.uvarint())
		v := Visibility{in.uvarint(), int32(in.uvarint())}
		if e := s.entities.get(slot); e != nil {
			e.Visibility = v
		} else {
			in.fail(errorf(ErrCorrupt, "entity %d has visibility flags and is not active", slot))
		}
	}
	return in.err
}

// copyStates copies the entities and players into a frame.
func (s *state) copyStates(into *Frame) {
	into.entities.copyFrom(&s.entities)
	into.players.copyFrom(&s.players)
}

// hash returns a hash of the entities and players. It cuts each field to its width first,
// so a raw state and its decoded form have the same hash.
func (s *state) hash() uint64 {
	var digest xxhash.Digest
	digest.Reset()
	var buf [1 + msg.PlayerSize]byte
	for slot, e := range s.entities.all() {
		decoded := e.State.Decoded(slot)
		_, _ = digest.Write(decoded.Append(buf[:0])) // writing to a hash never fails
	}
	for slot, p := range s.players.all() {
		decoded := p.Decoded()
		_, _ = digest.Write(decoded.Append(append(buf[:0], byte(slot))))
	}
	return digest.Sum64()
}

// takeFrame reads a frame's size and returns its bit stream.
func takeFrame(in *input) []byte {
	size := in.u32()
	if size > MaxFrameSize {
		in.fail(errorf(ErrLimit, "the frame's size is %d, and the limit is %d", size, MaxFrameSize))
	}
	return in.take(int(size))
}

// frameStart reads the time and the type of an MVD1 frame, and nothing more.
func frameStart(r *msg.Reader, data []byte) (serverTime int32, keyframe bool) {
	const enough = 10 // bytes, for the Huffman codes of those six bytes
	r.Reset(data[:min(len(data), enough)])
	return int32(r.ReadBits(32)), r.ReadBits(16) == uint32(keyFrame)
}
