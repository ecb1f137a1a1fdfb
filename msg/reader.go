package msg

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// The errors of a [Reader].
var (
	ErrTruncated  = errors.New("the bit stream ends too soon")
	ErrBadCode    = errors.New("the bit stream holds a code that no byte has")
	ErrFieldCount = errors.New("a delta counts more fields than its state has")
)

// Reader decodes a bit stream. The zero value is an empty stream. After an error it
// reads zeros, so it is enough to check [Reader.Err] once for each message. Only a loop
// that runs until it reads a certain value must check in every round.
type Reader struct {
	buf  []byte // the stream and then zeros, so that one delta can be read without bounds checks
	pos  uint   // in bits
	end  uint
	seen symbol // the OR of the symbols read, which has noByte set after a bad code
	err  error
}

// Reset begins reading a copy of data.
func (r *Reader) Reset(data []byte) {
	size := len(data) + maxDeltaSize
	buf := slices.Grow(r.buf[:0], size)[:size]
	clear(buf[copy(buf, data):])
	*r = Reader{buf: buf, end: 8 * uint(len(data))}
}

// BitLen returns the number of bits read since Reset.
func (r *Reader) BitLen() int { return int(min(r.pos, r.end)) }

// Err returns the first error since Reset.
func (r *Reader) Err() error {
	switch {
	case r.err != nil:
		return r.err
	case r.pos > r.end: // first, since the zeros after the end can complete the unused code
		return ErrTruncated
	case r.seen&noByte != 0:
		return ErrBadCode
	}
	return nil
}

// stopped reports whether reading has failed or no bit is left. Either way, Err then returns an error.
func (r *Reader) stopped() bool {
	if r.pos < r.end && r.seen&noByte == 0 {
		return false
	}
	r.err, r.pos = r.Err(), r.end+1
	return true
}

// peek returns at least the 57 bits from pos on.
func peek(buf []byte, pos uint) uint64 {
	i := pos >> 3
	return binary.LittleEndian.Uint64(buf[i:i+8]) >> (pos & 7)
}

func (r *Reader) read(width uint) uint32 {
	v, n, seen := decodeBits(peek(r.buf, r.pos), width)
	r.pos += n
	r.seen |= seen
	return v
}

func (r *Reader) bit() bool {
	set := r.buf[r.pos>>3]>>(r.pos&7)&1 != 0
	r.pos++
	return set
}

// ReadBits reads an unsigned value of n bits, for n from 1 to 32.
func (r *Reader) ReadBits(n int) uint32 {
	if r.stopped() {
		return 0
	}
	return r.read(min(uint(n), 32))
}

// ReadData fills into with values of 8 bits.
func (r *Reader) ReadData(into []byte) {
	for len(into) > 0 && !r.stopped() {
		in := peek(r.buf, r.pos)
		switch {
		case len(into) >= 8 && uint16(in) == zeroRunBits:
			binary.LittleEndian.PutUint64(into, 0)
			into = into[8:]
			r.pos += zeroRunLength
		case len(into) >= 4:
			binary.LittleEndian.PutUint32(into, r.read(32))
			into = into[4:]
		default:
			into[0] = byte(r.read(8))
			into = into[1:]
		}
	}
	clear(into)
}

// ReadEntity reads what follows an entity's slot, which the caller has read as
// [SlotBits] bits, and applies it to the baseline in e. It leaves the number alone.
func (r *Reader) ReadEntity(e *Entity) (removed bool) {
	if r.stopped() {
		return false
	}
	if r.bit() {
		return true
	}
	if r.bit() {
		r.readFields(&entityLayout, e[:])
	}
	return false
}

// ReadPlayer reads a delta and applies it to the baseline in p.
func (r *Reader) ReadPlayer(p *Player) {
	if r.stopped() {
		return
	}
	r.readFields(&playerLayout, p[:])
	if r.stopped() || !r.bit() {
		return
	}
	for i := range playerArrays {
		if r.stopped() || !r.bit() {
			continue
		}
		array := &arrayLayouts[i]
		for changed := r.read(ArrayLen); changed != 0; changed &= changed - 1 {
			p[int(array.word)+bits.TrailingZeros32(changed)] = array.extend(r.read(uint(array.width)))
		}
	}
}

// readFields undoes writeFields.
func (r *Reader) readFields(l *layout, state []uint32) {
	s := symbols[peek(r.buf, r.pos)%(1<<longestCode)]
	r.pos, r.seen = r.pos+s.length(), r.seen|s
	if count := uint(s.value()); count <= l.count {
		r.readChanged(l, count, state)
	} else {
		r.err, r.pos = cmp.Or(r.Err(), ErrFieldCount), r.end+1
	}
}

func (r *Reader) readChangedPortable(l *layout, count uint, state []uint32) {
	buf, pos, seen := r.buf, r.pos, r.seen
	for i := uint(0); i < count; i++ {
		in := peek(buf, pos)
		if in&1 == 0 {
			skipped := min(uint(bits.TrailingZeros64(in)), count-i)
			pos += skipped
			if i += skipped; i == count {
				break
			}
			in = peek(buf, pos)
		}
		in >>= 1
		pos++

		f := &l.fields[i&63]
		if l.zeroFlag {
			pos++
			if in&1 == 0 {
				state[f.word] = 0
				continue
			}
			in >>= 1
		}
		switch {
		case f.width != 0:
			v, n, s := decodeBits(in, uint(f.width))
			state[f.word] = f.extend(v)
			pos += n
			seen |= s
		case in&1 == 0:
			const odd = smallFloatOdd
			s := symbols[in>>(1+odd)%(1<<longestCode)]
			biased := uint32(in>>1)%(1<<odd) | s.value()<<odd
			state[f.word] = math.Float32bits(float32(int32(biased) - smallFloatBias))
			pos += 1 + odd + s.length()
			seen |= s
		default:
			in >>= 1
			a := symbols[in%(1<<longestCode)]
			in >>= a.length()
			b := symbols[in%(1<<longestCode)]
			in >>= b.length()
			c := symbols[in%(1<<longestCode)]
			in >>= c.length()
			d := symbols[in%(1<<longestCode)]
			state[f.word] = a.value() | b.value()<<8 | c.value()<<16 | d.value()<<24
			pos += 1 + a.length() + b.length() + c.length() + d.length()
			seen |= a | b | c | d
		}
	}
	r.pos, r.seen = pos, seen
}
