package demo

import (
	"math"
	"math/bits"

	"github.com/q3mvd/mvd/msg"
)

// box is the low corner and then the high corner of some bounds, in cells.
type box [6]int16

const cellSize = 64

var emptyBox = box{math.MaxInt16, math.MaxInt16, math.MaxInt16, math.MinInt16, math.MinInt16, math.MinInt16}

// boxAround returns the box around a frame's players. It ignores a position that is NaN
// or lies far outside any map.
func boxAround(f *Frame) box {
	// With the sign bit shifted out, the bits of floats compare like their magnitudes, and NaN is the largest.
	const farthest = 0x49800000 // 2^20
	const fraction = 10         // bits kept below a unit
	low := [3]int32{math.MaxInt32, math.MaxInt32, math.MaxInt32}
	high := [3]int32{math.MinInt32, math.MinInt32, math.MinInt32}
	for mask := f.PlayerMask(); mask != 0; mask &= mask - 1 {
		origin := (*[3]uint32)(f.players.items[bits.TrailingZeros64(mask)][msg.PlayerOrigin:])
		if max(origin[0]<<1, origin[1]<<1, origin[2]<<1) >= farthest<<1 {
			continue
		}
		for i, word := range origin {
			v := int32(math.Float32frombits(word) * (1 << fraction))
			low[i], high[i] = min(low[i], v), max(high[i], v)
		}
	}
	if low[0] > high[0] {
		return emptyBox
	}
	var b box
	for i := range low {
		const shift = fraction + 6 // a cell is 2^6 units
		b[i], b[3+i] = int16(low[i]>>shift), int16(-(-high[i] >> shift))
	}
	return b
}

func (b *box) add(other box) {
	for i := range 3 {
		b[i], b[3+i] = min(b[i], other[i]), max(b[3+i], other[3+i])
	}
}

func (b *box) bounds() Bounds {
	var out Bounds
	if b[0] <= b[3] {
		for i := range 3 {
			out.Min[i], out.Max[i] = float32(b[i])*cellSize, float32(b[3+i])*cellSize
		}
	}
	return out
}
