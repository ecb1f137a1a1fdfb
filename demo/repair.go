package demo

import (
	"bytes"
	"cmp"
	"io"

	"github.com/q3mvd/mvd/demo/compact"
)

// Repaired is what [Repair] made of a file.
type Repaired struct {
	Summary  Summary  // of the new file
	Losses   []Loss   // in file order
	Warnings []string // what else could not be kept or checked

	// HeaderDamaged says that the header's checksum was wrong. It is kept as it
	// was read, so the map name or a configstring may not be the recorded one.
	HeaderDamaged bool
}

// Loss is a stretch of a file from which no frame could be kept.
type Loss struct {
	Gap          // as the new file declares it
	Offset int64 // in the old file, if that is MVD1
	Size   int64 // likewise; 0 for an end that is cut off between two frames
}

// Repair writes the intact frames of a cut-off or damaged MVD1 file to w, with a new
// index and trailer. Frames are copied bit for bit. After damage it resumes at
// the next good keyframe, and declares a gap.
//
// With a trailer, a run whose checksum is wrong is dropped whole. Without one, damage
// is found only if it keeps a frame from decoding. A file whose header
// cannot be read is beyond repair. An sv_fps that the frames do not fit is corrected.
//
// Of a .mvdz file, a damaged block is lost whole.
//
// TVD1, clients' demos and raw captures have no keyframe to resume at. Their frames up to the
// damage are written as MVD1.
func Repair(w io.Writer, file io.ReaderAt, size int64) (Repaired, error) {
	if magic, err := readAt(file, 0, min(size, int64(len(magicMVD)))); err != nil {
		return Repaired{}, err
	} else if string(magic) == compact.Signature {
		return repairCompact(w, file, size)
	} else if string(magic) != magicMVD {
		return repairByEncoding(w, file, size)
	}
	return repairMVD(w, file, size)
}

func repairMVD(w io.Writer, file io.ReaderAt, size int64) (Repaired, error) {
	// The first pass finds the real sv_fps, and the index offset so that w need not seek.
	first := repairer{file: file, size: size}
	if err := first.run(io.Discard, 0, 0); err != nil {
		return Repaired{}, err
	}
	second := repairer{file: file, size: size}
	if err := second.run(w, first.out.IndexOffset(), first.steps.correction(first.header.FPS)); err != nil {
		return Repaired{}, err
	}
	second.result.Summary = second.out.Summary()
	return second.result, nil
}

// repairer makes one pass over an MVD1 file, and copies its intact frames.
type repairer struct {
	file   io.ReaderAt
	size   int64
	header Header
	result Repaired

	in     input
	frames frameReader
	frame  Frame
	packet parsedPacket
	steps  stepCounts
	out    *Assembler
}

func (r *repairer) run(w io.Writer, newIndexOffset int64, newFPS int) error {
	r.moveTo(0)
	header, indexOffset, err := readUncheckedHeader(&r.in, magicMVD)
	if err != nil {
		return err
	}
	r.header = header
	t, c, err := r.usableTrailer()
	if err != nil {
		return err
	}
	if t != nil {
		r.restoreHeader(c)
	}
	r.replaceImpossibleNumbers()
	r.result.correctFPS(&r.header, newFPS)
	r.out = NewAssembler(w, r.header)
	r.out.SetIndexOffset(newIndexOffset)
	if t != nil {
		err = r.copyRuns(t, c)
	} else {
		err = r.copyFrames(indexOffset)
	}
	if err != nil {
		return err
	}
	return r.out.Close()
}

func (r *repairer) moveTo(offset int64) {
	r.in.restart(io.NewSectionReader(r.file, offset, r.size-offset), offset)
}

// warnIfDamage turns damage into a warning, and returns any other error.
func (r *repairer) warnIfDamage(err error, consequence string) error {
	if !isDamage(err) {
		return err
	}
	r.result.warnf("%v; %s", err, consequence)
	return nil
}

// usableTrailer returns the file's trailer, or nil if there is none whose list of runs is intact.
func (r *repairer) usableTrailer() (*trailer, *contents, error) {
	c := new(contents)
	t, err := findTrailer(r.file, r.size)
	if t == nil && err == nil {
		return nil, nil, nil
	}
	if err == nil {
		err = t.parse(tagRuns, func(in *input) { readRuns(in, c) })
	}
	if err == nil && c.indexOffset+4+indexEntrySize*int64(len(c.runs)) != t.offset {
		err = atByte("trailer", t.offset, errorf(ErrCorrupt, "bytes were added or removed before it"))
	}
	if err != nil {
		return nil, nil, r.warnIfDamage(err, "checksums, visibility flags, gaps and wall-clock times are not kept")
	}
	err = t.parse(tagSummary, func(in *input) { c.summary = readSummary(in) })
	if err != nil {
		c.summary = Summary{}
	}
	if err := r.warnIfDamage(err, "gaps and wall-clock times are not kept"); err != nil {
		return nil, nil, err
	}
	err = t.parse(tagConfigstrings, func(in *input) { c.configLog = in.data })
	if err := r.warnIfDamage(err, "configstrings that changed in lost frames are not restored"); err != nil {
		return nil, nil, err
	}
	return t, c, nil
}

// copyRuns keeps each run that has the right checksum.
func (r *repairer) copyRuns(t *trailer, c *contents) error {
	var table *Configstrings // before the next keyframe, if that follows a loss
	for i := range c.runs {
		run := &c.runs[i]
		if g := c.summary.gapBefore(run.Frame); g != nil {
			r.out.Gap(*g)
		}
		r.moveTo(run.Offset)
		err := checkRun(r.file, &r.in, run)
		if err == nil {
			err = r.copyRun(t, c, run, table)
		}
		if table = nil; isDamage(err) && r.out.err == nil {
			end := max(c.summary.Duration, run.Elapsed)
			if i+1 < len(c.runs) {
				end = c.runs[i+1].Elapsed
				table, _ = c.configstringsAt(r.header, i+1) // on an error, the last known configstrings stay
			}
			r.declareLoss(Gap{Lost: run.Frames, Duration: end - run.Elapsed}, run.Offset, run.Size)
		} else if err != nil {
			return err
		}
	}
	if g := c.summary.gapBefore(c.summary.Frames); g != nil {
		r.out.Gap(*g)
	}
	return nil
}

func (r *repairer) copyRun(t *trailer, c *contents, run *Run, table *Configstrings) error {
	changes, err := t.visibility(run)
	if err := r.warnIfDamage(err, "they are not kept"); err != nil {
		return err
	}
	visibility, times := input{data: changes}, clock{run.Frame, run.Elapsed, run.ServerTime}
	for position := range run.Frames {
		if !r.decodeNext() || r.frame.Keyframe != (position == 0) {
			r.in.fail(ErrCorrupt)
			return r.in.err
		}
		times.stamp(&r.frame)
		r.frame.Wall = c.summary.wallAt(&r.frame)
		r.packet.visibility = takeVisibility(&visibility, position)
		if r.frames.applyVisibility(r.packet.visibility) != nil {
			r.packet.visibility = nil
		}
		if err := r.copyFrame(position, table); err != nil {
			return err
		}
	}
	return nil
}

// copyFrames keeps each frame that decodes, and searches for a keyframe after one that does not.
func (r *repairer) copyFrames(indexOffset int64) error {
	var runs []Run // as the old index has them, if nothing is lost
	for position := 0; ; position++ {
		at := r.in.offset
		if !r.decodeNext() || !r.frame.Keyframe && position == KeyframeInterval {
			if r.in.err != nil || r.endsHere(indexOffset, runs) {
				return r.in.err
			}
			if !r.findKeyframe(indexOffset) {
				r.declareLoss(Gap{}, at, r.in.offset-at)
				return r.in.err
			}
			var g Gap
			if last := r.out.trailer.clock; last.frames > 0 {
				g.Duration = last.at(r.frame.ServerTime) - last.elapsed
			}
			r.declareLoss(g, at, r.in.offset-at)
		}
		if r.frame.Keyframe {
			position, runs = 0, append(runs, Run{ServerTime: r.frame.ServerTime, Offset: r.in.offset})
		}
		if err := r.copyFrame(position, nil); err != nil {
			return err
		}
	}
}

// endsHere reports whether the frames end as they should: at the index, or
// with the file if that was never finished.
func (r *repairer) endsHere(indexOffset int64, runs []Run) bool {
	at, index := r.in.offset, appendIndex(nil, runs)
	if r.size-at > int64(len(index)) && at == indexOffset && len(r.result.Warnings)+len(r.result.Losses) == 0 {
		r.result.Warnings = append(r.result.Warnings, "the trailer is cut off or damaged; visibility flags, gaps and wall-clock times are not kept")
	}
	if at == indexOffset || at == r.size && indexOffset == 0 {
		return true
	}
	// The header has no usable index offset, so recognize the index by its count and its first server time.
	const enough = 8
	return r.size-at >= enough && bytes.HasPrefix(index, r.in.peek(enough))
}

// decodeNext reports whether a frame can be decoded at the current offset. It does not consume the frame.
func (r *repairer) decodeNext() bool {
	data := r.peekFrame()
	r.packet.frame = data
	return data != nil && r.frames.read(data, &r.frame) == nil
}

func (r *repairer) peekFrame() []byte {
	size, ok := r.peekSize()
	if !ok {
		return nil
	}
	if data := r.in.peek(4 + size); data != nil {
		return data[4:]
	}
	return nil
}

// peekSize returns the size of the next frame, if the file can hold it.
func (r *repairer) peekSize() (int, bool) {
	if r.in.fill(signatureSize); len(r.in.data) < 4 {
		return 0, false
	}
	size := int64(le.Uint32(r.in.data))
	return int(size), size <= min(MaxFrameSize, r.size-r.in.offset-4)
}

// findKeyframe moves on a byte at a time until a keyframe decodes, or the frames end.
func (r *repairer) findKeyframe(indexOffset int64) bool {
	for r.in.more() {
		if r.in.take(1); r.in.offset == indexOffset && r.indexFits() {
			return false
		}
		if _, ok := r.peekSize(); ok {
			if _, keyframe := frameStart(&r.frames.bits, r.in.data[4:]); keyframe && r.decodeNext() {
				return true
			}
		}
	}
	return false
}

// indexFits reports whether the next bytes could be an index that the file holds whole.
func (r *repairer) indexFits() bool {
	count, ok := r.peekSize()
	return ok && 4+indexEntrySize*int64(count) <= r.size-r.in.offset
}

// copyFrame copies the frame just decoded to the new file. For a keyframe, table has the
// configstrings before it. If table is nil, the last known configstrings are used.
func (r *repairer) copyFrame(position int, table *Configstrings) error {
	rec := &r.packet
	r.frames.copyStates(&r.frame)
	r.steps.add(&r.frame)
	rec.describe(&r.frame)
	rec.position, rec.textAt, rec.flags = position, r.frames.textAt, packetHasChanges
	if position == 0 {
		rec.table = appendTable(rec.table[:0], cmp.Or(table, r.out.trailer.table))
	}
	if position == KeyframeInterval-1 {
		rec.flags, rec.hash = rec.flags|packetHasHash, r.frames.hash()
	}
	size := 4 + len(rec.frame)
	err := r.out.add(rec)
	r.in.take(size)
	return err
}

// declareLoss declares a gap for damaged bytes. A loss that directly follows another extends that one.
func (r *repairer) declareLoss(g Gap, offset, size int64) {
	g.Cause = GapDamaged
	r.out.Gap(g)
	g = r.out.trailer.clock.place(g)
	if n := len(r.result.Losses); n > 0 && r.result.Losses[n-1].Frame == g.Frame {
		last := &r.result.Losses[n-1]
		last.Lost, last.Duration, last.Size = last.Lost+g.Lost, last.Duration+g.Duration, last.Size+size
		return
	}
	r.result.Losses = append(r.result.Losses, Loss{g, offset, size})
}
