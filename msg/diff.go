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

// splitPlayerMask splits a mask of a player's changed words into one for the single fields
// and one for the 64 words of the four arrays.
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
