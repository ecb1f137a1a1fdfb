package demo

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/q3mvd/mvd/msg"
)

// frameKind is the type byte of an MVD1 frame, or untyped for TVD1, which has none.
type frameKind uint8

const (
	deltaFrame frameKind = iota
	keyFrame
	untypedFrame
)

// state is the part of a frame that the next one builds on.
type state struct {
	entities slots[Entity]
	players  slots[msg.Player]
}

func (s *state) clear() { s.entities.active, s.players.active = slotMask{}, slotMask{} }

// frameWriter writes the bit stream of each frame against the one before.
type frameWriter struct {
	prev   state
	bits   msg.Writer
	sorted []Configstring

	// These describe the frame last written.
	textAt     int    // the bit at which its configstrings begin
	visibility []byte // changes, as appendVisibility writes them
}

// write appends the bit stream of a valid frame to dst. It reads only the
// entities that are touched, which in a keyframe must be all.
func (w *frameWriter) write(dst []byte, f *Frame, kind frameKind, touched *slotMask) []byte {
	w.bits.Reset(dst)
	w.bits.WriteBits(uint32(f.ServerTime), 32)
	if kind != untypedFrame {
		w.bits.WriteBits(uint32(kind), 16) // and a flags byte of 0
	}
	if kind == keyFrame {
		w.prev.clear()
	}
	w.writeEntities(f, touched, kind == keyFrame)
	w.writePlayers(f)
	w.textAt = w.bits.BitLen()
	writeText(&w.bits, w.ascending(f.Configstrings), f.Commands)
	dst = w.bits.Bytes()
	w.bits.Reset(nil) // the buffer is the caller's
	return dst
}

// recorded returns the active entity slots, without those that have FlagNoClient.
func (w *frameWriter) recorded(f *Frame, touched *slotMask) (mask slotMask) {
	for i, active := range &f.entities.active {
		mask[i] = active & (touched[i] | w.prev.entities.active[i])
		for word := active & touched[i]; word != 0; word &= word - 1 {
			if f.entities.items[i<<6+bits.TrailingZeros64(word)].Flags&FlagNoClient != 0 {
				mask[i] &^= word & -word
			}
		}
	}
	return mask
}

func (w *frameWriter) writeEntities(f *Frame, touched *slotMask, force bool) {
	mask := w.recorded(f, touched)
	writeMask(&w.bits, mask[:])
	w.prev.entities.activate(&mask)
	w.visibility = w.visibility[:0]
	prev, next := w.prev.entities.items, f.entities.items
	for i, word := range &mask {
		for word &= touched[i]; word != 0; word &= word - 1 {
			slot := i<<6 + bits.TrailingZeros64(word)
			from, to := &prev[slot], &next[slot]
			if *from == *to && !force { // most entities are unchanged, and this is the quickest test
				continue
			}
			w.bits.WriteEntity(slot, &from.State, &to.State, force)
			if from.Visibility != to.Visibility {
				w.visibility = appendVisibility(w.visibility, slot, to.Visibility)
			}
			*from = *to
		}
	}
	w.bits.WriteBits(msg.NoSlot, msg.SlotBits)
}

func (w *frameWriter) writePlayers(f *Frame) {
	writeMask(&w.bits, f.players.active[:1])
	w.prev.players.activate(&f.players.active)
	for word := f.PlayerMask(); word != 0; word &= word - 1 {
		slot := bits.TrailingZeros64(word)
		from, to := &w.prev.players.items[slot], &f.players.items[slot]
		w.bits.WriteBits(uint32(slot), 8)
		w.bits.WritePlayer(from, to)
		*from = *to
	}
}

func writeMask(w *msg.Writer, mask []uint64) {
	var raw [len(slotMask{}) * 8]byte
	for i, word := range mask {
		le.PutUint64(raw[8*i:], word)
	}
	w.WriteData(raw[:8*len(mask)])
}

// ascending returns the last change of each index, in order of index.
func (w *frameWriter) ascending(changes []Configstring) []Configstring {
	if len(changes) < 2 {
		return changes
	}
	w.sorted = append(w.sorted[:0], changes...)
	slices.Reverse(w.sorted)
	slices.SortStableFunc(w.sorted, func(a, b Configstring) int { return cmp.Compare(a.Index, b.Index) })
	return slices.CompactFunc(w.sorted, func(a, b Configstring) bool { return a.Index == b.Index })
}

func writeText(w *msg.Writer, changes []Configstring, commands []Command) {
	w.WriteBits(uint32(len(changes)), 16)
	for _, c := range changes {
		w.WriteBits(uint32(c.Index|len(c.Value)<<16), 32)
		w.WriteData(c.Value)
	}
	w.WriteBits(uint32(len(commands)), 16)
	for _, c := range commands {
		w.WriteBits(uint32(c.Target|len(c.Text)<<8), 24)
		w.WriteData(c.Text)
	}
}

func appendVisibility(dst []byte, slot int, v Visibility) []byte {
	dst = binary.AppendUvarint(dst, uint64(slot))
	dst = binary.AppendUvarint(dst, uint64(v.Flags))
	return binary.AppendUvarint(dst, uint64(uint32(v.SingleClient)))
}
