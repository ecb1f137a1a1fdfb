package spool

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"time"
)

const (
	magic   = "MSP"
	version = 1

	frameSize    = 12 // magic, version, size and checksum
	positionSize = 20
	headSize     = frameSize + positionSize
)

// The kinds of record. A reader skips those that it does not know.
const (
	recordMeta = iota + 1
	recordPacket
	recordEnd
	recordTakeover
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// appendRecord adds a record to a block, which it begins if it is empty.
func appendRecord(block []byte, kind byte, data []byte) []byte {
	if len(block) == 0 {
		block = append(block, make([]byte, headSize)...)
	}
	block = binary.AppendUvarint(append(block, kind), uint64(len(data)))
	return append(block, data...)
}

// sealBlock fills in the head that appendRecord left room for.
func sealBlock(block []byte, at Position) {
	body := block[frameSize:]
	binary.LittleEndian.PutUint64(body, at.Sequence)
	binary.LittleEndian.PutUint32(body[8:], uint32(at.SinceKeyframe))
	binary.LittleEndian.PutUint64(body[12:], uint64(at.Wall.UnixMicro()))
	copy(block, magic)
	block[3] = version
	binary.LittleEndian.PutUint32(block[4:], uint32(len(body)))
	binary.LittleEndian.PutUint32(block[8:], checksum(version, body))
}

// checksum covers the version too, so that a flipped bit there is seen as damage, and not as a later format.
func checksum(version byte, body []byte) uint32 {
	return crc32.Update(uint32(version), castagnoli, body)
}

// block is a block whose checksum is right.
type block struct {
	start, end int // within the data that was searched
	version    byte
	at         Position
	records    records
}

// findBlock returns the first good block in data at or after from.
func findBlock(data []byte, from int) (block, bool) {
	for start := from; ; start++ {
		skip := bytes.Index(data[start:], []byte(magic))
		if start += skip; skip < 0 || len(data)-start < headSize {
			return block{}, false
		}
		head := data[start:]
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if size < positionSize || size > int64(len(head)-frameSize) {
			continue
		}
		body := head[frameSize:][:size]
		if checksum(head[3], body) != binary.LittleEndian.Uint32(head[8:]) {
			continue
		}
		at := Position{
			Sequence:      binary.LittleEndian.Uint64(body),
			SinceKeyframe: int(binary.LittleEndian.Uint32(body[8:])),
			Wall:          time.UnixMicro(int64(binary.LittleEndian.Uint64(body[12:]))).UTC(),
		}
		return block{start, start + frameSize + len(body), head[3], at, body[positionSize:]}, true
	}
}

// lastBlock returns the last good block in data.
func lastBlock(data []byte) (last block, found bool) {
	for {
		next, ok := findBlock(data, last.end)
		if !ok {
			return last, found
		}
		last, found = next, true
	}
}

// torn reports whether the bad bytes at a segment's end come from an interrupted write: they are the beginning
// of a block, or zeros.
func torn(tail []byte) bool {
	tail = bytes.TrimRight(tail, "\x00")
	if len(tail) < frameSize {
		return true
	}
	return bytes.HasPrefix(tail, []byte(magic)) && int64(binary.LittleEndian.Uint32(tail[4:])) > int64(len(tail)-frameSize)
}

// records is the unread part of a block.
type records []byte

func (r *records) next() (kind byte, data []byte, ok bool) {
	if len(*r) == 0 {
		return 0, nil, false
	}
	kind = (*r)[0]
	length, n := binary.Uvarint((*r)[1:])
	if n <= 0 || length > uint64(len(*r)-1-n) {
		*r = nil
		return 0, nil, false
	}
	data, *r = (*r)[1+n:][:length], (*r)[1+n+int(length):]
	return kind, data, true
}
