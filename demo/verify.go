package demo

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"
)

// Report is what [Verify] finds in a valid file.
type Report struct {
	Summary    Summary
	HasTrailer bool   // so checksums and state hashes were checked too
	Notes      []Note // the first thousand
}

// Note marks a place where the server time does not advance by one frame, such as a pause. It is not a fault.
type Note struct {
	Kind     NoteKind
	Frame    int
	Elapsed  time.Duration
	Frames   int           // of a pause, or lost in a gap
	Duration time.Duration // by which the server time moves; for a gap, as declared
}

// NoteKind says what a note is about.
type NoteKind string

// The kinds of note.
const (
	NotePause   NoteKind = "pause"   // the server time stands still
	NoteRestart NoteKind = "restart" // a map_restart
	NoteGap     NoteKind = "gap"     // a declared gap
	NoteJump    NoteKind = "jump"    // any other step that is not one frame long
)

// String describes the note in a line.
func (n Note) String() string {
	where := fmt.Sprintf("frame %d at %v: ", n.Frame, n.Elapsed)
	switch {
	case n.Kind == NotePause:
		return where + fmt.Sprintf("time stands still for %d frames", n.Frames)
	case n.Kind == NoteRestart:
		return where + "the map restarts"
	case n.Kind == NoteGap && n.Frames > 0:
		return where + fmt.Sprintf("a declared gap of %d frames", n.Frames)
	case n.Kind == NoteGap:
		return where + "a declared gap"
	}
	return where + fmt.Sprintf("time jumps by %v", n.Duration)
}

// Verify checks all of a file in any format that [NewSource] reads: that every
// frame decodes, and that the frame count fits the duration. Of MVD1 it also
// checks the keyframe spacing, the index against the real offsets and, if there
// is a trailer, every checksum and state hash. The error says what is wrong and where.
func Verify(file io.ReaderAt, size int64) (Report, error) {
	src, err := NewSource(file, size)
	if err != nil {
		return Report{}, err
	}
	pace := paceCheck{fps: src.Header().FPS, table: src.Header().Configstrings.Clone(), oneView: src.Header().OneView()}
	var report Report
	if r, ok := src.(*Reader); ok {
		report.HasTrailer = r.HasTrailer()
		report.Summary, err = r.verify(&pace)
	} else {
		s := NewSummarizer(src.Header())
		err = Each(src, func(f *Frame) error { s.Add(f); pace.add(f); return nil })
		report.Summary = s.Summary()
	}
	if t, ok := src.(*TVDReader); ok && err == nil {
		err = t.verifyTrailer()
	}
	if c, ok := src.(*ClientReader); ok && err == nil {
		err = c.verifyEnd()
	}
	if err != nil {
		return Report{}, err
	}
	if g := report.Summary.gapBefore(report.Summary.Frames); g != nil {
		pace.note(Note{NoteGap, g.Frame, g.Elapsed, g.Lost, g.Duration})
	}
	report.Notes = pace.notes
	return report, pace.err(&report.Summary)
}

func (r *Reader) verify(pace *paceCheck) (Summary, error) {
	inRun := 0
	found, err := r.decodeAll(func(f *Frame, offset int64) error {
		pace.add(f)
		if due := inRun%KeyframeInterval == 0 || f.Gap != nil; due && !f.Keyframe {
			return errorf(ErrCorrupt, "a keyframe is due here")
		} else if f.Keyframe && !due {
			return errorf(ErrCorrupt, "a keyframe comes %d frames after the last, with no declared gap", inRun)
		}
		inRun = r.position
		return r.verifyHash(offset)
	})
	if err != nil {
		return Summary{}, err
	}
	if !r.finished {
		return Summary{}, errorf(ErrTruncated, "the recording was never finished: no index follows its %d frames at byte %d", found.summary.Frames, r.end)
	}
	if err := r.verifyIndex(found.runs); err != nil {
		return Summary{}, err
	}
	if r.trailer == nil {
		return found.summary, nil
	}
	return r.contents.summary, r.verifyTrailer(found)
}

// verifyEnd returns an error if a demo that has been read to its end was cut off.
func (c *ClientReader) verifyEnd() error {
	if !c.CutOff() {
		return nil
	}
	return errorf(ErrTruncated, "the demo is cut off after %d frames in %v, which can all be read", c.clock.frames, c.clock.elapsed)
}

// verifyHash checks the state if the frame just read from offset ends its run.
func (r *Reader) verifyHash(offset int64) error {
	if r.trailer == nil {
		return nil
	}
	run := &r.contents.runs[r.run-1]
	if end := offset + 4 + int64(len(r.raw)); end == run.Offset+run.Size && r.frames.hash() != run.hash {
		return errorf(ErrChecksum, "the decoded state is not the one that was recorded")
	}
	return nil
}

func (r *Reader) verifyIndex(runs []Run) error {
	in := input{data: r.index, offset: r.end}
	if count := int(in.u32()); count != len(runs) {
		return atByte("index", r.end, errorf(ErrCorrupt, "it lists %d keyframes, and there are %d", count, len(runs)))
	}
	for i, run := range runs {
		at := in.offset
		if serverTime, offset := in.i32(), in.i64(); serverTime != run.ServerTime || offset != run.Offset {
			return atByte(fmt.Sprintf("index entry %d", i), at, errorf(ErrCorrupt,
				"it has time %d and offset %d, and the keyframe has time %d and offset %d", serverTime, offset, run.ServerTime, run.Offset))
		}
	}
	return nil
}

// verifyTrailer compares what the trailer says with what decoding found.
func (r *Reader) verifyTrailer(found *contents) error {
	for _, s := range r.trailer.sections {
		if _, err := r.trailer.payload(s); err != nil {
			return err
		}
	}
	if err := r.loadConfigLog(); err != nil {
		return err
	}
	stated, actual := &r.contents.summary, &found.summary
	var err error
	switch {
	case stated.Frames != actual.Frames || stated.Keyframes != actual.Keyframes || stated.Duration != actual.Duration:
		err = errorf(ErrCorrupt, "it counts %d frames and %d keyframes in %v, and there are %d and %d in %v",
			stated.Frames, stated.Keyframes, stated.Duration, actual.Frames, actual.Keyframes, actual.Duration)
	case !sameRuns(r.contents.runs, found.runs):
		err = errorf(ErrCorrupt, "its runs are not those of the frames")
	case !bytes.HasPrefix(r.contents.configLog, found.configLog):
		err = errorf(ErrCorrupt, "its configstrings are not those of the frames")
	default:
		return nil
	}
	return atByte("trailer", r.trailer.offset, err)
}

func sameRuns(a, b []Run) bool {
	return slices.EqualFunc(a, b, func(a, b Run) bool {
		return a.Frames == b.Frames && a.Elapsed == b.Elapsed && a.ServerTime == b.ServerTime && a.Offset == b.Offset
	})
}

// paceCheck compares the steps in server time between frames with sv_fps.
type paceCheck struct {
	fps                int
	oneView            bool // a client gets only the snapshots that its connection carries, so short jumps are normal
	table              *Configstrings
	lastTime           int32
	regular, irregular int // forward steps of one frame's length, and unexplained others
	notes              []Note
}

func (p *paceCheck) add(f *Frame) {
	ms := int64(f.ServerTime - p.lastTime)
	n := Note{Frame: f.Number, Elapsed: f.Elapsed, Duration: time.Duration(ms) * time.Millisecond}
	switch frame := int64(1000 / p.fps); {
	case f.Gap != nil:
		p.note(Note{NoteGap, f.Number, f.Gap.Elapsed, f.Gap.Lost, f.Gap.Duration})
	case f.Number == 0:
	case f.Restarts(p.lastTime, p.table):
		n.Kind = NoteRestart
		p.note(n)
	case ms == frame || ms == frame+1: // a sender that spreads the remainder of 1000/sv_fps makes some steps 1 ms longer
		p.regular++
	case ms == 0:
		n.Kind, n.Frames = NotePause, 1
		p.note(n)
	case p.oneView && ms > 0 && ms < 1000:
	default:
		p.irregular++
		n.Kind = NoteJump
		p.note(n)
	}
	p.lastTime = f.ServerTime
	p.table.apply(f.Configstrings)
}

func (p *paceCheck) note(n Note) {
	const maxNotes = 1000
	if len(p.notes) > 0 && n.Kind == NotePause {
		if last := &p.notes[len(p.notes)-1]; last.Kind == NotePause && last.Frame+last.Frames == n.Frame {
			last.Frames++
			return
		}
	}
	if len(p.notes) < maxNotes {
		p.notes = append(p.notes, n)
	}
}

// mostlyIrregular reports whether most steps, and more than a few, are not one frame long.
func mostlyIrregular(regular, irregular int) bool {
	const tolerated = 20
	return irregular > tolerated && irregular > regular
}

// err returns an error if the frames do not fit the recording's sv_fps.
func (p *paceCheck) err(s *Summary) error {
	if !p.oneView && mostlyIrregular(p.regular, p.irregular) {
		return errorf(ErrCorrupt, "%d frames in %v do not fit sv_fps %d: only %d of %d steps last %d ms",
			s.Frames, s.Duration, p.fps, p.regular, p.regular+p.irregular, 1000/p.fps)
	}
	return nil
}
