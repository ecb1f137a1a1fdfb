package demo_test

import (
	"maps"
	"math"
	"slices"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/msg"
)

// plainEncoder follows docs/format.md word for word, a field and a bit at a time.
// It is the oracle for the real encoder, and the baseline for its benchmark.
type plainEncoder struct {
	out    []byte
	length int // in bits
	prev   demo.Frame
	frames int
}

var (
	entityFields = msg.EntityFields()
	playerFields = msg.PlayerFields()
	playerArrays = msg.PlayerArrays()

	// The code table is all that the two encoders share. The engine's files check it.
	plainCodes = func() (codes [256][]bool) {
		for value := range codes {
			var w msg.Writer
			w.WriteBits(uint32(value), 8)
			for i := range w.BitLen() {
				codes[value] = append(codes[value], w.Bytes()[i/8]>>(i%8)&1 != 0)
			}
		}
		return codes
	}()
)

// bit returns what it wrote.
func (e *plainEncoder) bit(set bool) bool {
	if set {
		e.out[e.length/8] |= 1 << (e.length % 8)
	}
	if e.length++; e.length%8 == 0 {
		e.out = append(e.out, 0)
	}
	return set
}

func (e *plainEncoder) bits(v uint32, n int) {
	for ; n%8 != 0; n, v = n-1, v>>1 {
		e.bit(v&1 != 0)
	}
	for ; n > 0; n, v = n-8, v>>8 {
		for _, set := range plainCodes[uint8(v)] {
			e.bit(set)
		}
	}
}

func (e *plainEncoder) value(f msg.Field, word uint32) {
	if f.Bits != 0 {
		e.bits(word, max(f.Bits, -f.Bits))
		return
	}
	v := float64(math.Float32frombits(word))
	if e.bit(v != math.Trunc(v) || v < -4096 || v > 4095) {
		e.bits(word, 32)
	} else {
		e.bits(uint32(v+4096), 13)
	}
}

func lastChanged(fields []msg.Field, from, to []uint32) int {
	count := 0
	for i, f := range fields {
		if from[f.Word] != to[f.Word] {
			count = i + 1
		}
	}
	return count
}

func (e *plainEncoder) entity(slot int, from, to *msg.Entity, force bool) {
	count := lastChanged(entityFields, from[:], to[:])
	if count == 0 && !force {
		return
	}
	e.bits(uint32(slot), 10)
	e.bit(false)
	if !e.bit(count > 0) {
		return
	}
	e.bits(uint32(count), 8)
	for _, f := range entityFields[:count] {
		word := to[f.Word]
		zero := word == 0 || f.Bits == 0 && math.Float32frombits(word) == 0
		if e.bit(word != from[f.Word]) && e.bit(!zero) {
			e.value(f, word)
		}
	}
}

func (e *plainEncoder) player(from, to *msg.Player) {
	count := lastChanged(playerFields, from[:], to[:])
	e.bits(uint32(count), 8)
	for _, f := range playerFields[:count] {
		if e.bit(from[f.Word] != to[f.Word]) {
			e.value(f, to[f.Word])
		}
	}
	var masks [4]uint32
	for a, array := range playerArrays {
		for i := range msg.ArrayLen {
			if from[array.Word+i] != to[array.Word+i] {
				masks[a] |= 1 << i
			}
		}
	}
	if !e.bit(masks != [4]uint32{}) {
		return
	}
	for a, array := range playerArrays {
		if e.bit(masks[a] != 0) {
			e.bits(masks[a], 16)
		}
		for i := range msg.ArrayLen {
			if masks[a]>>i&1 != 0 {
				e.value(array, to[array.Word+i])
			}
		}
	}
}

func (e *plainEncoder) text(text []byte) {
	e.bits(uint32(len(text)), 16)
	for _, c := range text {
		e.bits(uint32(c), 8)
	}
}

func (e *plainEncoder) mask(words ...uint64) {
	for _, word := range words {
		e.bits(uint32(word), 32)
		e.bits(uint32(word>>32), 32)
	}
}

// encode returns a frame's bit stream, which holds until the next call.
func (e *plainEncoder) encode(f *demo.Frame) []byte {
	e.out, e.length = append(e.out[:0], 0), 0
	keyframe, kind := e.frames%demo.KeyframeInterval == 0, uint32(0)
	if keyframe {
		kind = 1
		e.prev.Reset()
	}
	e.bits(uint32(f.ServerTime), 32)
	e.bits(kind, 8)
	e.bits(0, 8)

	entities := f.EntityMask()
	e.mask(entities[:]...)
	for slot, to := range f.Entities() {
		e.entity(slot, &e.prev.AddEntity(slot).State, &to.State, keyframe)
	}
	e.bits(msg.NoSlot, 10)
	e.mask(f.PlayerMask())
	for slot, to := range f.Players() {
		e.bits(uint32(slot), 8)
		e.player(e.prev.AddPlayer(slot), to)
	}

	last := map[int][]byte{}
	for _, c := range f.Configstrings {
		last[c.Index] = c.Value
	}
	e.bits(uint32(len(last)), 16)
	for _, index := range slices.Sorted(maps.Keys(last)) {
		e.bits(uint32(index), 16)
		e.text(last[index])
	}
	e.bits(uint32(len(f.Commands)), 16)
	for _, c := range f.Commands {
		e.bits(uint32(c.Target), 8)
		e.text(c.Text)
	}
	e.prev.CopyFrom(f)
	e.frames++
	return e.out
}
