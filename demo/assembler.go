package demo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/q3mvd/mvd/msg"
)

// Assembler builds an MVD1 file with a trailer from packets. It copies their
// encoded frames as they are, and decodes only a run that ends early, to hash its state.
//
// The header holds the offset of the index, which is known only at the end. If
// the writer is an [io.Seeker], Close goes back to fill it in. For any other,
// assemble the same packets into [io.Discard] first, and pass that assembler's
// IndexOffset to SetIndexOffset.
//
// After an error, every call gives that error.
type Assembler struct {
	w           io.Writer
	out         *bufio.Writer
	header      Header
	head        []byte // the header as written; nil until then
	size        int64
	indexOffset int64
	err         error

	trailer  trailerBuilder
	position int   // of the next packet, unless that is a keyframe
	gaps     []Gap // declared, and not yet added to the summary

	// The last packet of a full run carries the hash of the state. A shorter run must be
	// decoded to get that hash, so the frames of the current run are kept here.
	unhashed []byte
	hashed   bool
	frames   frameReader

	text    Frame
	scratch []byte
}

// maxUnhashed bounds the bytes kept of a run. Beyond it they are decoded at once, to free the memory.
const maxUnhashed = 1 << 20

var errClosed = errors.New("the file is closed")

// NewAssembler returns an assembler that writes to w. The configstrings of the
// header come from the first packet. Those in h are used only if no packet is added.
func NewAssembler(w io.Writer, h Header) *Assembler {
	h.Configstrings = h.Configstrings.Clone()
	return &Assembler{
		w: w, out: bufio.NewWriterSize(w, 64<<10), header: h, err: h.Validate(),
		trailer: trailerBuilder{summarizer: newSummarizer(h)}, hashed: true,
	}
}

// SetIndexOffset says, before the first packet, where the index will begin.
// Close fails if that turns out wrong.
func (a *Assembler) SetIndexOffset(offset int64) { a.indexOffset = offset }

// IndexOffset returns where the index begins, after Close.
func (a *Assembler) IndexOffset() int64 { return a.indexOffset }

// Size returns the bytes written so far: after Close, the size of the file.
func (a *Assembler) Size() int64 { return a.size }

// Summary describes the frames so far: after Close, as the trailer does.
func (a *Assembler) Summary() Summary { return a.trailer.result() }

// Gap declares that frames are missing before the next packet, which must be a
// keyframe, or at the end. A gap that the packet carries is added to it.
func (a *Assembler) Gap(g Gap) { a.gaps = append(a.gaps, g) }

// Add appends a packet's frame. A keyframe after a gap is rewritten to set every
// configstring and clear those that vanished. A keyframe that comes before its run
// is full means that packets are missing, so Add declares a gap if there is none yet.
func (a *Assembler) Add(p Packet) error {
	var r parsedPacket
	if a.err == nil {
		a.fail(p.parse(&r))
	}
	return a.add(&r)
}

func (a *Assembler) add(r *parsedPacket) error {
	if a.err == nil {
		a.fail(a.prepare(r))
	}
	if a.err != nil {
		return a.err
	}
	a.trailer.addFrame(r, a.text.Configstrings, a.size)
	a.position = r.position + 1

	at := len(a.unhashed)
	a.unhashed = appendBlob(a.unhashed, r.frame)
	run := a.trailer.lastRun()
	run.checksum = crc32.Update(run.checksum, castagnoli, a.unhashed[at:])
	a.write(a.unhashed[at:])
	if a.hashed = r.flags&packetHasHash != 0 && a.position == KeyframeInterval; a.hashed {
		run.hash, a.unhashed = r.hash, a.unhashed[:0]
	} else if len(a.unhashed) > maxUnhashed {
		a.fail(a.decodeUnhashed())
	}
	return a.err
}

// prepare checks a packet's order. Before a keyframe it also ends the last run, and
// writes the header or records gaps. It leaves the frame's configstring changes in a.text.
func (a *Assembler) prepare(r *parsedPacket) error {
	if r.flags&packetHasGap != 0 {
		a.Gap(r.gap)
	}
	due := a.position
	if len(a.gaps) > 0 {
		due = 0
	}
	if err := checkOrder(r.position, due); err != nil {
		return err
	}
	if r.position != 0 {
		return a.readChanges(r)
	}
	if due%KeyframeInterval != 0 {
		a.Gap(Gap{})
	}
	if err := a.endRun(); err != nil {
		return err
	}
	if a.head == nil {
		table, err := r.configstrings()
		if err != nil {
			return err
		}
		a.header.Configstrings = table
		a.writeHeader()
	}
	a.scratch = appendTable(a.scratch[:0], a.trailer.table)
	if a.recordGaps() || !bytes.Equal(a.scratch, r.table) {
		return a.rewriteConfigstrings(r)
	}
	return a.readChanges(r)
}

func (a *Assembler) recordGaps() bool {
	some := len(a.gaps) > 0
	for _, g := range a.gaps {
		a.trailer.gap(g)
	}
	a.gaps = nil
	return some
}

func (a *Assembler) readChanges(r *parsedPacket) error {
	if r.flags&packetHasChanges == 0 {
		a.text.Configstrings = a.text.Configstrings[:0]
		return nil
	}
	return a.readText(r)
}

func (a *Assembler) readText(r *parsedPacket) error {
	a.text.Reset()
	bits := &a.frames.bits
	bits.Reset(r.frame[r.textAt/8:])
	bits.ReadBits(r.textAt % 8)
	if err := readText(bits, &a.text); err != nil {
		return err
	}
	if err := bits.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

// rewriteConfigstrings makes a keyframe set every configstring, and clear those that are
// set in the file but not in the packet. The bits of its entities and players do not change.
func (a *Assembler) rewriteConfigstrings(r *parsedPacket) error {
	table, err := r.configstrings()
	if err != nil {
		return err
	}
	if err := a.readText(r); err != nil {
		return err
	}
	table.apply(a.text.Configstrings)
	a.text.Configstrings = a.text.Configstrings[:0]
	for i := range MaxConfigstrings {
		if len(table.Get(i)) > 0 || len(a.trailer.table.Get(i)) > 0 {
			a.text.Configstrings = append(a.text.Configstrings, Configstring{i, table.Get(i)})
		}
	}
	var w msg.Writer
	w.Reset(bytes.Clone(r.frame[:r.textAt/8]))
	w.WriteBits(uint32(r.frame[r.textAt/8]), r.textAt%8)
	writeText(&w, a.text.Configstrings, a.text.Commands)
	r.frame = w.Bytes()
	return nil
}

func (a *Assembler) endRun() error {
	if a.hashed {
		return nil
	}
	if err := a.decodeUnhashed(); err != nil {
		return err
	}
	a.trailer.lastRun().hash, a.hashed = a.frames.hash(), true
	return nil
}

func (a *Assembler) decodeUnhashed() error {
	for in := (input{data: a.unhashed}); in.more(); {
		if err := a.frames.read(in.blob(), &a.text); err != nil {
			return fmt.Errorf("in the run from frame %d: %w", a.trailer.lastRun().Frame, err)
		}
	}
	a.unhashed = a.unhashed[:0]
	return nil
}

func (a *Assembler) writeHeader() {
	a.trailer.summarizer = newSummarizer(a.header)
	a.head = appendHeader(nil, magicMVD, a.header)
	le.PutUint64(a.head[indexOffsetAt:], uint64(a.indexOffset))
	a.write(a.head)
}

func (a *Assembler) write(data []byte) {
	_, err := a.out.Write(data)
	a.size += int64(len(data))
	a.fail(err)
}

func (a *Assembler) fail(err error) {
	if a.err == nil && err != nil {
		a.err = atFrame(a.trailer.clock.frames, a.size, err)
	}
}

// Close writes the index and the trailer. It does not close the writer.
func (a *Assembler) Close() error {
	if a.err == nil {
		a.fail(a.finish())
	}
	err := a.err
	if err == nil {
		a.err = errClosed
	}
	return err
}

func (a *Assembler) finish() error {
	if a.head == nil {
		a.writeHeader()
	}
	if err := a.endRun(); err != nil {
		return err
	}
	a.recordGaps()
	promised := int64(le.Uint64(a.head[indexOffsetAt:]))
	if promised != 0 && promised != a.size {
		return errorf(ErrInvalid, "the index was to begin at byte %d", promised)
	}
	a.indexOffset = a.size
	le.PutUint64(a.head[indexOffsetAt:], uint64(a.indexOffset))

	c := a.trailer.contents()
	index := appendIndex(nil, c.runs)
	c.indexOffset, c.headerSum, c.indexSum = a.indexOffset, checksum(a.head), checksum(index)
	end, err := appendTrailer(index, c, a.trailer.visibility)
	if err != nil {
		return err
	}
	a.write(end)
	if err := a.out.Flush(); err != nil || promised != 0 || a.w == io.Discard {
		return err
	}
	return a.patchHeader()
}

func (a *Assembler) patchHeader() error {
	w, ok := a.w.(io.WriteSeeker)
	if !ok {
		return errorf(ErrInvalid, "the writer cannot seek, and the index offset was not set")
	}
	if _, err := w.Seek(indexOffsetAt-a.size, io.SeekCurrent); err != nil {
		return err
	}
	if _, err := w.Write(a.head[indexOffsetAt : indexOffsetAt+8]); err != nil {
		return err
	}
	_, err := w.Seek(a.size-indexOffsetAt-8, io.SeekCurrent)
	return err
}
