package compact

import (
	"bytes"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/q3mvd/mvd/demo/internal/fault"
	"github.com/q3mvd/mvd/msg"
)

const (
	// Signature begins a .mvdz file.
	Signature = "MVDZ"

	version    = 1
	headerSize = 8 // the signature and the version

	blockHeadSize = 32
	checksumSize  = 4
	maxContent    = 2 << 20                 // bytes of the MVD1 file in one block
	maxBlock      = maxContent + (64 << 10) // bytes of one block
	maxText       = 4 * maxContent          // no Huffman code is shorter than 2 bits
	// maxWork bounds the time that a forged block can take, in topics for each byte of content. Play takes about one.
	maxWork = 32

	indexEntrySize = 8
	footerSize     = 12 // the number of blocks, a checksum, footerMagic
	footerMagic    = "MVDz"
	maxBlocks      = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// blockHead begins a block, which has a stretch of the MVD1 file: its content.
type blockHead struct {
	offset             int64 // of the content
	size, sum          uint32
	frames             uint32 // or 0 if the text stream is the content
	coded, plain, text uint32 // the sizes of the three streams
}

func (h blockHead) appendTo(dst []byte) []byte {
	dst = le.AppendUint64(dst, uint64(h.offset))
	for _, v := range [...]uint32{h.size, h.sum, h.frames, h.coded, h.plain, h.text} {
		dst = le.AppendUint32(dst, v)
	}
	return dst
}

func parseBlockHead(b []byte) blockHead {
	return blockHead{int64(le.Uint64(b)), le.Uint32(b[8:]), le.Uint32(b[12:]), le.Uint32(b[16:]), le.Uint32(b[20:]), le.Uint32(b[24:]), le.Uint32(b[28:])}
}

// blockSize returns the size of the whole block.
func (h blockHead) blockSize() int64 {
	return blockHeadSize + int64(h.coded) + int64(h.plain) + int64(h.text) + checksumSize
}

// workspace is the memory that coding or decoding a block needs. An open file holds none between blocks.
type workspace struct {
	model      model
	frame      frame
	bitsIn     msg.Reader
	bitsOut    msg.Writer
	text, copy []byte
	packer     *zstd.Encoder
	unpacker   *zstd.Decoder
}

var workspaces = sync.Pool{New: func() any {
	// These fail only for options that are out of range. They start no goroutine, and so need no closing.
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
		zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	unpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxText), zstd.WithDecoderLowmem(true))
	return &workspace{packer: packer, unpacker: unpacker}
}}

// appendBlock codes content, which is this many whole frames with their sizes. With 0 frames it can be anything.
// Only if it is careful does it find the frames that are written in an unusual way, without which the block is wrong.
func (w *workspace) appendBlock(dst, content []byte, offset int64, frames int, careful bool) []byte {
	text := content
	var coded, plain []byte
	if frames > 0 {
		w.codeFrames(content, careful)
		coded, plain, text = w.model.coded, w.model.plain, w.text
	}
	w.copy = w.packer.EncodeAll(text, w.copy[:0])
	head := blockHead{offset, uint32(len(content)), checksum(content), uint32(frames), uint32(len(coded)), uint32(len(plain)), uint32(len(w.copy))}
	start := len(dst)
	dst = append(append(append(head.appendTo(dst), coded...), plain...), w.copy...)
	return le.AppendUint32(dst, checksum(dst[start:]))
}

func (w *workspace) codeFrames(content []byte, careful bool) {
	m, f := &w.model, &w.frame
	*m, w.text = model{}, w.text[:0]
	m.beginCoding()
	for len(content) > 0 {
		whole := content[:4+le.Uint32(content)]
		content = content[len(whole):]
		reproduced := f.read(&w.bitsIn, whole[4:])
		if reproduced && careful {
			w.copy = f.appendTo(w.copy[:0], &w.bitsOut)
			reproduced = bytes.Equal(w.copy, whole)
		}
		if m.escape(!reproduced) {
			w.text = append(w.text, whole...)
		} else if m.frame(f) {
			w.text = append(w.text, f.text...)
		}
	}
	m.endCoding()
}

// appendContent decodes a block, which must have size bytes of content from offset on.
func (w *workspace) appendContent(dst, block []byte, offset, size int64) (_ []byte, err error) {
	end := len(block) - checksumSize
	if checksum(block[:end]) != le.Uint32(block[end:]) {
		return nil, fault.ErrChecksum
	}
	head := parseBlockHead(block)
	if head.blockSize() != int64(len(block)) || head.offset != offset || int64(head.size) != size {
		return nil, fault.Errorf(fault.ErrCorrupt, "it is not the block that belongs here")
	}
	streams := block[blockHeadSize:end]
	coded, plain, text := streams[:head.coded], streams[head.coded:][:head.plain], streams[head.coded+head.plain:]
	if w.text, err = w.unpacker.DecodeAll(text, w.text[:0]); err != nil {
		return nil, fault.Errorf(fault.ErrCorrupt, "in its text: %v", err)
	}
	start := len(dst)
	if head.frames == 0 {
		dst = append(dst, w.text...)
	} else if dst, err = w.appendFrames(dst, head, coded, plain); err != nil {
		return nil, err
	}
	if len(dst)-start != int(head.size) || checksum(dst[start:]) != head.sum {
		return nil, fault.Errorf(fault.ErrChecksum, "it does not decode to the bytes that were coded")
	}
	if offset == 0 && !bytes.HasPrefix(dst[start:], []byte(mvdSignature)) { // a .mvdz in it would get past limits on size
		return nil, fault.Errorf(fault.ErrCorrupt, "it does not begin with %s", mvdSignature)
	}
	return dst, nil
}

func (w *workspace) appendFrames(dst []byte, head blockHead, coded, plain []byte) ([]byte, error) {
	m, f, text, limit := &w.model, &w.frame, w.text, len(dst)+int(head.size)
	*m = model{}
	m.beginDecoding(coded, plain)
	take := func(n int) (taken []byte) {
		if n >= 0 && n <= len(text) {
			taken, text = text[:n], text[n:]
		}
		return taken
	}
	for number := range head.frames {
		rest, whole := text, true
		if m.escape(false) {
			size := take(4)
			whole = size != nil && take(int(le.Uint32(size))) != nil
			dst = append(dst, rest[:len(rest)-len(text)]...)
		} else {
			if f.text = append(f.text[:0], noText...); m.frame(f) {
				whole = walkText(take)
				f.text = append(f.text[:0], rest[:len(rest)-len(text)]...)
			}
			dst = f.appendTo(dst, &w.bitsOut)
		}
		if !whole || len(dst) > limit || m.work > maxWork*int(head.size) {
			return nil, fault.Errorf(fault.ErrCorrupt, "its frame %d does not decode", number)
		}
	}
	if len(text) > 0 { // or a tiny block could cost the unpacking of megabytes
		return nil, fault.Errorf(fault.ErrCorrupt, "its frames leave %d bytes of its text unused", len(text))
	}
	return dst, nil
}
