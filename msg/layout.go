package msg

import "math"

const (
	// A float that is a small whole number travels as an integer with a bias.
	smallFloatBits = 13
	smallFloatBias = 1 << (smallFloatBits - 1)
	smallFloatOdd  = smallFloatBits - 8 // bits that go before its one coded byte

	// maxDeltaSize bounds the bytes in one delta, and 8 more for a wide access.
	maxDeltaSize = 640
)

// layout is a field table with what the encoding and decoding loops need worked out in advance.
type layout struct {
	order    wireOrder
	fields   [64]fieldLayout
	count    uint
	zeroFlag bool // a changed field says in one bit whether it is now zero
}

type fieldLayout struct {
	word    uint8
	width   uint8  // 0 for a float
	sign    uint8  // shift that extends the sign, or 0
	nonzero uint32 // a word counts as zero if it has none of these bits, which for a float leave out the sign

	// For a changed field, plain is written before its value, small before a float that is
	// a small whole number, and zero in place of a value of zero.
	plain, small, zero code
}

var (
	entityLayout, playerLayout layout
	arrayLayouts               [len(playerArrays)]fieldLayout
)

func init() {
	entityLayout.fill(entityFields[:], true)
	playerLayout.fill(playerFields[:], false)
	for i, f := range playerArrays {
		arrayLayouts[i] = layoutOf(f, false)
	}
}

func (l *layout) fill(fields []Field, zeroFlag bool) {
	l.count, l.zeroFlag = uint(len(fields)), zeroFlag
	for i, f := range fields {
		l.fields[i] = layoutOf(f, zeroFlag)
		bit := f.Word % 64 // where splitPlayerMask leaves the words after the arrays
		for m := range 256 {
			l.order[bit/8][m] |= uint64(m>>(bit%8)&1) << i
		}
	}
}

func layoutOf(f Field, zeroFlag bool) fieldLayout {
	l := fieldLayout{word: uint8(f.Word), width: uint8(max(f.Bits, -f.Bits)), nonzero: math.MaxUint32}
	if f.Bits < 0 {
		l.sign = 32 - l.width
	}
	l.plain = code{1, 1}
	if zeroFlag {
		l.plain = l.plain.then(1, 1)
	}
	l.zero = l.plain.then(encodeBits(0, uint(l.width)))
	if f.Bits == 0 {
		l.plain, l.small, l.nonzero = l.plain.then(1, 1), l.plain.then(0, 1), l.nonzero&^negativeZero
		l.zero = l.small.then(encodeBits(smallFloatBias, smallFloatBits))
	}
	if zeroFlag {
		l.zero = code{1, 1}.then(0, 1)
	}
	return l
}

func (f *fieldLayout) extend(v uint32) uint32 {
	return uint32(int32(v<<(f.sign&31)) >> (f.sign & 31))
}
