package wire

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Apply turns state, the raw state after the log's previous frame, into that
// after f. The configstring changes and commands alias f's bytes. Gap and Wall
// are cleared, for the caller to set.
//
// It allocates only to grow state. After an error, state is partly changed and
// nothing more may be built on it.
func Apply(state *demo.Frame, f *mvdv1.Frame) error { return ApplyNoting(state, f, new([16]uint64)) }

// ApplyNoting is [Apply] that also adds the entity slots it writes to touched,
// for [demo.Encoder.EncodeChanges].
func ApplyNoting(state *demo.Frame, f *mvdv1.Frame, touched *[16]uint64) error {
	var err error
	switch f.GetForm() {
	case mvdv1.FrameForm_FRAME_FORM_WHOLE:
		if err = applyWholeEntities(state, f.GetEntities(), touched); err == nil {
			err = applyWholePlayers(state, f.GetPlayers())
		}
	case mvdv1.FrameForm_FRAME_FORM_CHANGES:
		if err = applyEntityChanges(state, f.GetEntities(), touched); err == nil {
			err = applyPlayerChanges(state, f.GetPlayers())
		}
	default:
		err = invalid("frame form %d is neither whole nor changes", f.GetForm())
	}
	if err != nil {
		return err
	}
	state.ServerTime, state.Gap, state.Wall = f.GetServerTime(), nil, time.Time{}
	state.Configstrings, state.Commands = state.Configstrings[:0], state.Commands[:0]
	for _, c := range f.GetConfigstrings() {
		state.Configstrings = append(state.Configstrings, demo.Configstring{Index: int(c.GetIndex()), Value: c.GetValue()})
	}
	for _, c := range f.GetCommands() {
		state.Commands = append(state.Commands, demo.Command{Target: int(c.GetTarget()), Text: c.GetText()})
	}
	if err := state.Validate(); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func applyWholeEntities(state *demo.Frame, data []byte, touched *[16]uint64) error {
	if len(data)%wholeEntitySize != 0 {
		return invalid("the size of the entities is %d bytes, which is no multiple of %d", len(data), wholeEntitySize)
	}
	unlisted := state.EntityMask()
	for last := -1; len(data) > 0; data = data[wholeEntitySize:] {
		slot := int(binary.LittleEndian.Uint16(data))
		if slot <= last || slot >= msg.MaxEntities {
			return badSlot("entity", slot, last, msg.MaxEntities)
		}
		last = slot
		unlisted[slot>>6] &^= 1 << (slot & 63)
		touched[slot>>6] |= 1 << (slot & 63)
		e := state.AddEntity(slot)
		e.Flags = binary.LittleEndian.Uint32(data[2:])
		e.SingleClient = int32(binary.LittleEndian.Uint32(data[6:]))
		e.State.Load((*[msg.EntitySize]byte)(data[10:]))
	}
	for i, mask := range unlisted {
		for ; mask != 0; mask &= mask - 1 {
			state.RemoveEntity(i<<6 + bits.TrailingZeros64(mask))
		}
	}
	return nil
}

func applyWholePlayers(state *demo.Frame, data []byte) error {
	if len(data)%wholePlayerSize != 0 {
		return invalid("the size of the players is %d bytes, which is no multiple of %d", len(data), wholePlayerSize)
	}
	unlisted := state.PlayerMask()
	for last := -1; len(data) > 0; data = data[wholePlayerSize:] {
		slot := int(data[0])
		if slot <= last || slot >= msg.MaxClients {
			return badSlot("player", slot, last, msg.MaxClients)
		}
		last = slot
		unlisted &^= 1 << slot
		state.AddPlayer(slot).Load((*[msg.PlayerSize]byte)(data[1:]))
	}
	for ; unlisted != 0; unlisted &= unlisted - 1 {
		state.RemovePlayer(bits.TrailingZeros64(unlisted))
	}
	return nil
}

func applyEntityChanges(state *demo.Frame, data []byte, touched *[16]uint64) error {
	for last := -1; len(data) > 0; {
		if len(data) < 2 {
			return invalid("the size of the entities is wrong: they end inside a slot number")
		}
		head := binary.LittleEndian.Uint16(data)
		slot := int(head &^ entityRemoved)
		if slot <= last || slot >= msg.MaxEntities {
			return badSlot("entity", slot, last, msg.MaxEntities)
		}
		last = slot
		if head&entityRemoved != 0 {
			state.RemoveEntity(slot)
			data = data[2:]
			continue
		}
		if len(data) < 3 {
			return cutShort("entity", slot)
		}
		changed, values, ok := readMasks(data[3:], uint(data[2]))
		size := 4 * bits.OnesCount64(changed)
		switch {
		case !ok || len(values) < size:
			return cutShort("entity", slot)
		case changed>>entityWords != 0:
			return badWord("entity", slot, bits.Len64(changed)-1, entityWords)
		}
		data = values[size:]

		touched[slot>>6] |= 1 << (slot & 63)
		e := state.AddEntity(slot)
		values = scatter(e.State[:], changed&(1<<msg.EntityWords-1), values)
		if changed&(1<<flagsWord) != 0 {
			e.Flags, values = binary.LittleEndian.Uint32(values), values[4:]
		}
		if changed&(1<<singleClientWord) != 0 {
			e.SingleClient = int32(binary.LittleEndian.Uint32(values))
		}
	}
	return nil
}

func applyPlayerChanges(state *demo.Frame, data []byte) error {
	for last := -1; len(data) > 0; {
		slot := int(data[0] &^ playerRemoved)
		if slot <= last || slot >= msg.MaxClients {
			return badSlot("player", slot, last, msg.MaxClients)
		}
		last = slot
		if data[0]&playerRemoved != 0 {
			state.RemovePlayer(slot)
			data = data[1:]
			continue
		}
		if len(data) < 3 {
			return cutShort("player", slot)
		}
		// Each byte of the groups covers 64 words.
		low, rest, lowOK := readMasks(data[3:], uint(data[1]))
		high, values, highOK := readMasks(rest, uint(data[2]))
		switch {
		case !lowOK || !highOK || len(values) < 4*(bits.OnesCount64(low)+bits.OnesCount64(high)):
			return cutShort("player", slot)
		case high>>(msg.PlayerWords-64) != 0:
			return badWord("player", slot, 63+bits.Len64(high), msg.PlayerWords)
		}
		p := state.AddPlayer(slot)
		data = scatter(p[64:], high, scatter(p[:64], low, values))
	}
	return nil
}

// readMasks reads a mask byte for each of up to eight groups, and returns them
// as one bit a word.
func readMasks(data []byte, groups uint) (changed uint64, rest []byte, ok bool) {
	n := 0
	for ; groups != 0; groups &= groups - 1 {
		if n >= len(data) {
			return 0, nil, false
		}
		changed |= uint64(data[n]) << (8 * bits.TrailingZeros(groups) & 63)
		n++
	}
	return changed, data[n:], true
}

// scatter sets the changed words from values, and returns what follows them.
func scatter(words []uint32, changed uint64, values []byte) []byte {
	n := 0
	for ; changed != 0; changed &= changed - 1 {
		words[bits.TrailingZeros64(changed)] = binary.LittleEndian.Uint32(values[n : n+4])
		n += 4
	}
	return values[n:]
}

func badSlot(kind string, slot, last, limit int) error {
	if slot >= limit {
		return invalid("%s slot %d is outside 0 to %d", kind, slot, limit-1)
	}
	return invalid("%s slot %d is out of order: it follows slot %d", kind, slot, last)
}

func cutShort(kind string, slot int) error {
	return invalid("the size of %s %d is wrong: its changes are cut short", kind, slot)
}

func badWord(kind string, slot, word, limit int) error {
	return invalid("%s %d changes word %d, but its size is %d words", kind, slot, word, limit)
}
