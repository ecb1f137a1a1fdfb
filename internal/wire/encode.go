package wire

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// Whole overwrites into with every active slot of f. It reuses into's memory,
// and the text aliases f's.
func Whole(into *mvdv1.Frame, f *demo.Frame) {
	begin(into, mvdv1.FrameForm_FRAME_FORM_WHOLE, f)
	for slot, e := range f.Entities() {
		b := binary.LittleEndian.AppendUint16(into.Entities, uint16(slot))
		b = binary.LittleEndian.AppendUint32(b, e.Flags)
		b = binary.LittleEndian.AppendUint32(b, uint32(e.SingleClient))
		into.Entities = e.State.Append(b)
	}
	for slot, p := range f.Players() {
		into.Players = p.Append(append(into.Players, byte(slot)))
	}
}

// Changes overwrites into with the words in which f differs from prev, which
// is an empty frame at the start of a map. It reuses into's memory, and the
// text aliases f's.
func Changes(into *mvdv1.Frame, prev, f *demo.Frame) {
	begin(into, mvdv1.FrameForm_FRAME_FORM_CHANGES, f)
	before, now := prev.EntityMask(), f.EntityMask()
	for i := range now {
		for mask := before[i] | now[i]; mask != 0; mask &= mask - 1 {
			slot := i<<6 + bits.TrailingZeros64(mask)
			into.Entities = appendEntityChange(into.Entities, slot, prev.Entity(slot), f.Entity(slot))
		}
	}
	for mask := prev.PlayerMask() | f.PlayerMask(); mask != 0; mask &= mask - 1 {
		slot := bits.TrailingZeros64(mask)
		into.Players = appendPlayerChange(into.Players, slot, prev.Player(slot), f.Player(slot))
	}
}

// begin sets all of into but its entities and players, which it empties.
func begin(into *mvdv1.Frame, form mvdv1.FrameForm, f *demo.Frame) {
	into.ServerTime, into.Form = f.ServerTime, form
	into.Entities, into.Players = into.Entities[:0], into.Players[:0]
	into.Configstrings, into.Commands = into.Configstrings[:0], into.Commands[:0]
	for _, c := range f.Configstrings {
		into.Configstrings = append(into.Configstrings, &mvdv1.Configstring{Index: uint32(c.Index), Value: c.Value})
	}
	for _, c := range f.Commands {
		into.Commands = append(into.Commands, &mvdv1.Command{Target: uint32(c.Target), Text: c.Text})
	}
}

func appendEntityChange(dst []byte, slot int, from, to *demo.Entity) []byte {
	switch {
	case to == nil:
		return binary.LittleEndian.AppendUint16(dst, uint16(slot)|entityRemoved)
	case from == nil:
		from = &demo.Entity{}
	case *from == *to:
		return dst
	}
	before, now := wordsOf(from), wordsOf(to)
	changed := differing(before[:], now[:])
	dst = binary.LittleEndian.AppendUint16(dst, uint16(slot))
	dst = appendMasks(append(dst, groupsOf(changed)), changed)
	return appendWords(dst, now[:], changed)
}

func appendPlayerChange(dst []byte, slot int, from, to *msg.Player) []byte {
	switch {
	case to == nil:
		return append(dst, byte(slot)|playerRemoved)
	case from == nil:
		from = &msg.Player{}
	case *from == *to:
		return dst
	}
	low, high := differing(from[:64], to[:64]), differing(from[64:], to[64:])
	dst = append(dst, byte(slot), groupsOf(low), groupsOf(high))
	dst = appendMasks(appendMasks(dst, low), high)
	return appendWords(appendWords(dst, to[:64], low), to[64:], high)
}

func wordsOf(e *demo.Entity) (words [entityWords]uint32) {
	copy(words[:], e.State[:])
	words[flagsWord], words[singleClientWord] = e.Flags, uint32(e.SingleClient)
	return words
}

// differing returns one bit for each of up to 64 words.
func differing(from, to []uint32) (changed uint64) {
	for i, word := range to {
		if word != from[i] {
			changed |= 1 << i
		}
	}
	return changed
}

func groupsOf(changed uint64) (groups byte) {
	for g := 0; changed != 0; g, changed = g+1, changed>>8 {
		if byte(changed) != 0 {
			groups |= 1 << g
		}
	}
	return groups
}

func appendMasks(dst []byte, changed uint64) []byte {
	for ; changed != 0; changed >>= 8 {
		if mask := byte(changed); mask != 0 {
			dst = append(dst, mask)
		}
	}
	return dst
}

func appendWords(dst []byte, words []uint32, changed uint64) []byte {
	for ; changed != 0; changed &= changed - 1 {
		dst = binary.LittleEndian.AppendUint32(dst, words[bits.TrailingZeros64(changed)])
	}
	return dst
}

// Differences returns the changes that turn one table into another. Their
// values alias to's.
func Differences(from, to *demo.Configstrings) []demo.Configstring {
	var changes []demo.Configstring
	for index := range demo.MaxConfigstrings {
		if value := to.Get(index); !bytes.Equal(from.Get(index), value) {
			changes = append(changes, demo.Configstring{Index: index, Value: value})
		}
	}
	return changes
}
