package msg

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Writer builds a bit stream. The zero value is ready for use.
type Writer struct {
	buf   []byte // its length is always its capacity
	start int    // bytes that were there before the stream
	at    cursor
}

// cursor is the end of a stream. Hot loops keep a copy of it in registers.
type cursor struct {
	pos     uint   // in bits, from the start of the buffer
	partial uint64 // the bits of the unfinished byte
}

// put appends the n bits of v, at most 56. It stores a whole word each time,
// which costs less than deciding whether to.
func (c cursor) put(buf []byte, v uint64, n uint) cursor {
	i, used := c.pos>>3, c.pos&7
	v = c.partial | v<<used
	binary.LittleEndian.PutUint64(buf[i:i+8], v)
	return cursor{c.pos + n, v >> ((used + n) & 56)}
}

// Reset begins a new stream that is appended to dst. The writer may use all of
// dst's spare capacity as scratch space.
func (w *Writer) Reset(dst []byte) {
	*w = Writer{buf: dst[:cap(dst)], start: len(dst), at: cursor{pos: 8 * uint(len(dst))}}
}

// BitLen returns the number of bits written since Reset.
func (w *Writer) BitLen() int { return int(w.at.pos) - 8*w.start }

// Bytes returns the slice given to Reset with the stream appended. As in the
// engine, the stream takes BitLen()/8+1 bytes. Its spare bits are zero.
func (w *Writer) Bytes() []byte {
	w.write(0, 0)
	return w.buf[:w.at.pos>>3+1]
}

func (w *Writer) reserve(n int) {
	if int(w.at.pos>>3)+n > len(w.buf) {
		w.grow(n)
	}
}

//go:noinline
func (w *Writer) grow(n int) {
	w.buf = slices.Grow(w.buf[:w.at.pos>>3], n)
	w.buf = w.buf[:cap(w.buf)]
}

func (w *Writer) write(v uint64, n uint) {
	w.reserve(8)
	w.at = w.at.put(w.buf, v, n)
}

// WriteBits writes the low n bits of v, for n from 1 to 32. The engine's byte,
// short and long are 8, 16 and 32 bits.
func (w *Writer) WriteBits(v uint32, n int) {
	w.write(encodeBits(v, min(uint(n), 32)))
}

// WriteData writes each byte of data as 8 bits.
func (w *Writer) WriteData(data []byte) {
	w.reserve(len(data)*longestCode/8 + 9)
	buf, at := w.buf, w.at
	for len(data) >= 4 {
		if len(data) >= 8 && binary.LittleEndian.Uint64(data) == 0 {
			at, data = at.put(buf, zeroRunBits, zeroRunLength), data[8:]
			continue
		}
		word := binary.LittleEndian.Uint32(data)
		low, n := encodePair(word)
		high, m := encodePair(word >> 16)
		at, data = at.put(buf, low|high<<(n&63), n+m), data[4:]
	}
	for _, b := range data {
		v, n := encodeByte(uint32(b))
		at = at.put(buf, v, n)
	}
	w.at = at
}

var (
	zeroEntity Entity
	zeroPlayer Player
)

// WriteEntity writes the slot and the delta between two states, and reports
// whether a field differs. If none does, it writes nothing unless forced. A nil
// baseline is all zeros.
func (w *Writer) WriteEntity(slot int, from, to *Entity, force bool) bool {
	if from == nil {
		from = &zeroEntity
	}
	words := diffEntity(from, to) &^ (1 << EntityNumber)
	if words == 0 {
		if force {
			v, n := encodeBits(uint32(slot), SlotBits)
			w.write(v, n+2)
		}
		return false
	}
	w.reserve(maxDeltaSize)
	v, n := encodeByte(uint32(slot) >> 2)
	const keptAndChanged = 0b10
	w.at = w.at.put(w.buf, uint64(slot&3)|v<<2|keptAndChanged<<((n+2)&63), n+4)
	w.writeFields(&entityLayout, words, to[:])
	return true
}

// WriteEntityRemoval writes that the entity in a slot is gone, as client demos do.
func (w *Writer) WriteEntityRemoval(slot int) {
	w.WriteBits(uint32(slot), SlotBits)
	w.write(1, 1)
}

// WritePlayer writes the delta between two states. A nil baseline is all zeros.
func (w *Writer) WritePlayer(from, to *Player) {
	if from == nil {
		from = &zeroPlayer
	}
	words, arrays := splitPlayerMask(diffPlayer(from, to))
	w.reserve(maxDeltaSize)
	w.writeFields(&playerLayout, words, to[:])
	if arrays == 0 {
		w.at = w.at.put(w.buf, 0, 1)
		return
	}
	buf := w.buf
	at := w.at.put(buf, 1, 1)
	for i := range playerArrays {
		array := &arrayLayouts[i]
		changed := uint16(arrays >> (array.word - PlayerStats))
		if changed == 0 {
			at = at.put(buf, 0, 1)
			continue
		}
		v, n := encodePair(uint32(changed))
		at = at.put(buf, v<<1|1, n+1)
		for ; changed != 0; changed &= changed - 1 {
			v, n = encodeBits(to[int(array.word)+bits.TrailingZeros16(changed)], uint(array.width))
			at = at.put(buf, v, n)
		}
	}
	w.at = at
}

// writeFields writes the count of fields up to the last changed one, and those
// fields.
func (w *Writer) writeFields(l *layout, words uint64, state []uint32) {
	changed := l.order.permute(words)
	v, n := encodeByte(uint32(bits.Len64(changed)))
	if w.at = w.at.put(w.buf, v, n); changed != 0 {
		w.writeChanged(l, changed, state)
	}
}

// writeChangedPortable visits only the changed fields: the others are a run of zero bits.
func (w *Writer) writeChangedPortable(l *layout, changed uint64, state []uint32) {
	buf, at := w.buf, w.at
	for next := uint(0); changed != 0; changed &= changed - 1 {
		i := uint(bits.TrailingZeros64(changed))
		skipped := i - next
		next = i + 1
		if skipped > 8 { // more would not fit one put with the longest value
			at, skipped = at.put(buf, 0, skipped), 0
		}

		f := &l.fields[i&63]
		word, prefix := state[f.word], f.plain
		var v uint64
		var n uint
		if word&f.nonzero == 0 {
			prefix = f.zero
		} else if f.width != 0 {
			v, n = encodeBits(word, uint(f.width))
		} else if small, ok := smallFloat(word); ok {
			v, n = encodeByte(small >> smallFloatOdd)
			v, n, prefix = v<<smallFloatOdd|uint64(small%(1<<smallFloatOdd)), n+smallFloatOdd, f.small
		} else {
			low, m := encodePair(word)
			v, n = encodePair(word >> 16)
			v, n = v<<(m&63)|low, n+m
		}
		v, n = v<<(prefix.length&63)|uint64(prefix.bits), n+uint(prefix.length)
		at = at.put(buf, v<<(skipped&63), n+skipped)
	}
	w.at = at
}

// smallFloat returns a float with its bias, if it is a whole number in range.
func smallFloat(word uint32) (uint32, bool) {
	f := math.Float32frombits(word)
	whole := int32(f)
	biased := uint32(whole + smallFloatBias)
	return biased, float32(whole) == f && biased < 1<<smallFloatBits
}
