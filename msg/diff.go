package msg

// A delta begins by comparing two states into a mask with a bit for each
// changed word, which a wireOrder turns into a bit for each changed field.

// diffWords compares up to 64 words.
func diffWords(a, b []uint32) uint64 {
	var mask uint64
	b = b[:len(a)]
	for i := len(a) - 1; i >= 0; i-- {
		mask = mask<<1 | -uint64(a[i]^b[i])>>63
	}
	return mask
}

func diffEntityPortable(a, b *Entity) uint64 {
	if *a == *b {
		return 0
	}
	return diffWords(a[:], b[:])
}

func diffPlayerPortable(a, b *Player) (low, high uint64) {
	return diffWords(a[:64], b[:64]), diffWords(a[64:], b[64:])
}

// splitPlayerMask parts the 64 words of the four arrays from the words around them.
func splitPlayerMask(low, high uint64) (fields, arrays uint64) {
	const below = 1<<PlayerStats - 1
	return low&below | high&^below, low>>PlayerStats | high<<(64-PlayerStats)
}

// wireOrder permutes a mask of up to 56 words, a byte at a time.
type wireOrder [7][256]uint64

func (o *wireOrder) permute(m uint64) uint64 {
	return o[0][uint8(m)] | o[1][uint8(m>>8)] | o[2][uint8(m>>16)] | o[3][uint8(m>>24)] |
		o[4][uint8(m>>32)] | o[5][uint8(m>>40)] | o[6][uint8(m>>48)]
}

// layout is a field table in the form that the delta loops want.
type layout struct {
	order    wireOrder
	fields   [64]fieldLayout
	count    uint
	zeroFlag bool // a changed field says in one bit whether it is now zero
}

type fieldLayout struct {
	word  uint8
	width uint8 // 0 for a float
	sign  uint8 // shift that extends the sign, or 0
}

var entityLayout, playerLayout layout

func init() {
	entityLayout.fill(entityFields[:])
	entityLayout.zeroFlag = true
	playerLayout.fill(playerFields[:])
}

func (l *layout) fill(fields []Field) {
	l.count = uint(len(fields))
	for i, f := range fields {
		l.fields[i] = layoutOf(f)
		bit := f.Word % 64 // where splitPlayerMask leaves the words after the arrays
		for m := range 256 {
			l.order[bit/8][m] |= uint64(m>>(bit%8)&1) << i
		}
	}
}

func layoutOf(f Field) fieldLayout {
	if f.Bits < 0 {
		return fieldLayout{uint8(f.Word), uint8(-f.Bits), uint8(32 + f.Bits)}
	}
	return fieldLayout{uint8(f.Word), uint8(f.Bits), 0}
}

func (f fieldLayout) extend(v uint32) uint32 {
	return uint32(int32(v<<(f.sign&31)) >> (f.sign & 31))
}

const (
	// A float that is a small whole number travels as an integer with a bias.
	smallFloatBits = 13
	smallFloatBias = 1 << (smallFloatBits - 1)

	// maxDeltaSize bounds the bytes in one delta, and 8 more for a wide access.
	maxDeltaSize = 640
)
