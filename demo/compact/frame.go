package compact

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/q3mvd/mvd/msg"
)

var le = binary.LittleEndian

// values are the fields of an entity, those of a player, or the elements of a player's
// arrays. They are in the order of the stream, cut to their widths, with no sign extended.
type values [64]uint32

// widths has the width of each of values, or 0 for a float.
type widths []uint

var (
	entityWidths = widthsOf(msg.EntityFields(), 1)
	playerWidths = widthsOf(msg.PlayerFields(), 1)
	arrayWidths  = widthsOf(msg.PlayerArrays(), msg.ArrayLen)
)

func widthsOf(fields []msg.Field, repeat int) (w widths) {
	for _, f := range fields {
		for range repeat {
			w = append(w, uint(max(f.Bits, -f.Bits)))
		}
	}
	return w
}

// delta is what a frame's bit stream says of some values. An engine also writes a field whose change
// lies above its width, so a field can be written although its value stays.
type delta struct {
	written uint64
	spelled uint64 // an entity's integers that are written as the value 0, and not with the bit for zero
	values  values // only those that are written count
}

// slotSet has a bit for each entity slot.
type slotSet [16]uint64

func (s *slotSet) has(slot int) bool { return s[slot>>6]>>(slot&63)&1 != 0 }
func (s *slotSet) add(slot int)      { s[slot>>6] |= 1 << (slot & 63) }

// takeFirst removes and returns the lowest slot, or returns msg.NoSlot.
func (s *slotSet) takeFirst() int {
	for i, word := range s {
		if word != 0 {
			s[i] &= word - 1
			return i<<6 + bits.TrailingZeros64(word)
		}
	}
	return msg.NoSlot
}

func (s *slotSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func members(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; set != 0 && yield(bits.TrailingZeros64(set)); set &= set - 1 {
		}
	}
}

// frame is an MVD1 frame, taken apart. Unlike package demo it keeps how each thing was written, and needs no earlier frame.
type frame struct {
	time       uint32
	key        bool
	entityMask slotSet
	playerMask uint64
	entities   [1 << msg.SlotBits]delta
	players    [msg.MaxClients]struct{ fields, arrays delta }
	text       []byte // the configstrings and the commands with their counts, out of the Huffman code
	spare      byte   // the bits of the last byte that the frame does not use, in their places
}

const (
	smallFloatBits = 13
	smallFloatBias = 1 << (smallFloatBits - 1)
	noText         = "\x00\x00\x00\x00"
)

// readStart reads a frame's time and type.
func readStart(r *msg.Reader) (time uint32, key bool) { return r.ReadBits(32), r.ReadBits(16) == 1 }

// read takes a bit stream apart. It checks little, so only appendTo shows whether f has all that data says.
func (f *frame) read(r *msg.Reader, data []byte) bool {
	r.Reset(data)
	f.time, f.key = readStart(r)
	readMask(r, f.entityMask[:])
	for slot := range f.entityMask.all() {
		f.entities[slot].written, f.entities[slot].spelled = 0, 0
	}
	for slot := r.ReadBits(msg.SlotBits); slot != msg.NoSlot && r.Err() == nil; slot = r.ReadBits(msg.SlotBits) {
		if r.ReadBits(2) != 0 {
			f.entities[slot].read(r, entityWidths, true)
		}
	}
	var players [1]uint64
	readMask(r, players[:])
	f.playerMask = players[0]
	for slot := range members(f.playerMask) {
		r.ReadBits(8)
		f.players[slot].fields.read(r, playerWidths, false)
		f.players[slot].arrays.readArrays(r)
	}
	f.text = f.text[:0]
	whole := walkText(func(n int) []byte {
		at := len(f.text)
		f.text = append(f.text, make([]byte, n)...)
		if r.ReadData(f.text[at:]); r.Err() != nil {
			return nil
		}
		return f.text[at:]
	})
	if !whole || r.BitLen()/8+1 != len(data) || f.entityMask.has(msg.NoSlot) {
		return false
	}
	f.spare = data[len(data)-1] & (0xFF << (r.BitLen() % 8))
	return true
}

func readMask(r *msg.Reader, mask []uint64) {
	var raw [len(slotSet{}) * 8]byte
	r.ReadData(raw[:8*len(mask)])
	for i := range mask {
		mask[i] = le.Uint64(raw[8*i:])
	}
}

// walkText takes a frame's configstrings and commands piece by piece. It fails when take returns nil.
func walkText(take func(n int) []byte) bool {
	for _, headSize := range [...]int{4, 3} { // an index or a target, and then a length
		count := take(2)
		if count == nil {
			return false
		}
		for range le.Uint16(count) {
			if head := take(headSize); head == nil || take(int(le.Uint16(head[headSize-2:]))) == nil {
				return false
			}
		}
	}
	return true
}

func (d *delta) read(r *msg.Reader, w widths, entity bool) {
	d.written, d.spelled = 0, 0
	for i, width := range w[:min(int(r.ReadBits(8)), len(w))] {
		if r.ReadBits(1) == 0 {
			continue
		}
		d.written |= 1 << i
		switch {
		case entity && r.ReadBits(1) == 0:
			d.values[i] = 0
		case width != 0:
			if d.values[i] = r.ReadBits(int(width)); entity && d.values[i] == 0 {
				d.spelled |= 1 << i
			}
		case r.ReadBits(1) == 0:
			d.values[i] = wholeFloat(int32(r.ReadBits(smallFloatBits)) - smallFloatBias)
		default:
			d.values[i] = r.ReadBits(32)
		}
	}
}

func (d *delta) readArrays(r *msg.Reader) {
	if d.written = 0; r.ReadBits(1) == 0 {
		return
	}
	for first := 0; first < len(arrayWidths); first += msg.ArrayLen {
		if r.ReadBits(1) == 0 {
			continue
		}
		written := uint64(r.ReadBits(msg.ArrayLen)) << first
		for i := range members(written) {
			d.values[i] = r.ReadBits(int(arrayWidths[i]))
		}
		d.written |= written
	}
}

// appendTo appends the frame's size and its bit stream.
func (f *frame) appendTo(dst []byte, w *msg.Writer) []byte {
	start := len(dst)
	w.Reset(le.AppendUint32(dst, 0))
	w.WriteBits(f.time, 32)
	w.WriteBits(oneIf(f.key), 16)
	writeMask(w, f.entityMask[:])
	for slot := range f.entityMask.all() {
		d := &f.entities[slot]
		if d.written != 0 || f.key {
			w.WriteBits(uint32(slot), msg.SlotBits)
			w.WriteBits(oneIf(d.written != 0)<<1, 2)
		}
		if d.written != 0 {
			d.write(w, entityWidths, true)
		}
	}
	w.WriteBits(msg.NoSlot, msg.SlotBits)
	writeMask(w, []uint64{f.playerMask})
	for slot := range members(f.playerMask) {
		w.WriteBits(uint32(slot), 8)
		f.players[slot].fields.write(w, playerWidths, false)
		f.players[slot].arrays.writeArrays(w)
	}
	w.WriteData(f.text)
	dst = w.Bytes()
	dst[len(dst)-1] |= f.spare
	le.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

func writeMask(w *msg.Writer, mask []uint64) {
	var raw [len(slotSet{}) * 8]byte
	for i, word := range mask {
		le.PutUint64(raw[8*i:], word)
	}
	w.WriteData(raw[:8*len(mask)])
}

func (d *delta) write(w *msg.Writer, widths widths, entity bool) {
	w.WriteBits(uint32(bits.Len64(d.written)), 8)
	for rest, next := d.written, 0; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		const most = 7 // more bits at once would be Huffman coded
		for i-next > most-3 {
			skipped := min(i-next, most)
			w.WriteBits(0, skipped)
			next += skipped
		}
		// Before the value come a 0 for each skipped field, a 1, and up to two bits that say what follows.
		v, width, flags, count := d.values[i], int(widths[i]), uint32(1)<<(i-next), i-next+1
		next = i + 1
		if entity && v == 0 && d.spelled>>i&1 == 0 {
			w.WriteBits(flags, count+1)
			continue
		} else if entity {
			flags, count = flags|1<<count, count+1
		}
		if width == 0 {
			if n, whole := asWhole(v); whole && n >= -smallFloatBias && n < smallFloatBias {
				v, width = uint32(n+smallFloatBias), smallFloatBits
			} else {
				flags, width = flags|1<<count, 32
			}
			count++
		}
		w.WriteBits(flags, count)
		w.WriteBits(v, width)
	}
}

func (d *delta) writeArrays(w *msg.Writer) {
	if w.WriteBits(oneIf(d.written != 0), 1); d.written == 0 {
		return
	}
	for first := 0; first < len(arrayWidths); first += msg.ArrayLen {
		written := uint16(d.written >> first)
		if w.WriteBits(oneIf(written != 0), 1); written == 0 {
			continue
		}
		w.WriteBits(uint32(written), msg.ArrayLen)
		for i := range members(uint64(written) << first) {
			w.WriteBits(d.values[i], int(arrayWidths[i]))
		}
	}
}
