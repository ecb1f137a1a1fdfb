package demo

import (
	"errors"
	"io"
	"slices"
	"sort"
	"time"
)

// Summary describes the whole recording. The caller must not change its slices.
func (r *Reader) Summary() (Summary, error) {
	if err := r.scan(); err != nil {
		return Summary{}, err
	}
	return r.contents.summary, nil
}

// Runs lists the keyframe runs in file order.
func (r *Reader) Runs() ([]Run, error) {
	if err := r.scan(); err != nil {
		return nil, err
	}
	return slices.Clone(r.contents.runs), nil
}

// Seek makes the next frame the first whose elapsed time is not before the one
// given. Beyond the last frame, Next then returns io.EOF.
func (r *Reader) Seek(elapsed time.Duration) error {
	if elapsed <= 0 {
		r.rewind()
		return nil
	}
	if err := r.scan(); err != nil {
		return err
	}
	// Begin one run earlier: during a pause, frames before a keyframe have the same elapsed time as it.
	runs := r.contents.runs
	run := sort.Search(len(runs), func(i int) bool { return runs[i].Elapsed >= elapsed })
	if err := r.SeekRun(max(run-1, 0)); err != nil {
		return err
	}
	var skipped Frame
	for r.in.offset < r.end && r.nextElapsed() < elapsed {
		if err := r.advance(&skipped); err != nil {
			return err
		}
	}
	return nil
}

// nextElapsed returns the elapsed time of the next frame without consuming it. It ignores damage, which advance reports.
func (r *Reader) nextElapsed() time.Duration {
	r.in.fill(signatureSize)
	serverTime, _ := frameStart(&r.frames.bits, r.in.data[min(4, len(r.in.data)):])
	return r.clock.at(serverTime)
}

// SeekRun makes the next frame the keyframe of a run, counted from 0.
func (r *Reader) SeekRun(number int) error {
	if number == 0 {
		r.rewind()
		return nil
	}
	if err := r.scan(); err != nil {
		return err
	}
	c := r.contents
	if number < 0 || number >= len(c.runs) {
		return errorf(ErrInvalid, "there is no run %d among %d", number, len(c.runs))
	}
	if err := r.loadConfigLog(); err != nil {
		return err
	}
	table, err := c.configstringsAt(r.header, number)
	if err != nil {
		return err
	}
	run := &c.runs[number]
	r.moveTo(run.Offset, table)
	r.run, r.clock = number, clock{run.Frame, run.Elapsed, run.ServerTime}
	return nil
}

func (r *Reader) rewind() { r.moveTo(r.start, r.header.Configstrings.Clone()) }

func (r *Reader) moveTo(offset int64, table *Configstrings) {
	r.in.restart(io.NewSectionReader(r.file, offset, r.end-offset), offset)
	r.table, r.clock, r.run, r.position, r.err = table, clock{}, 0, 0, nil
	r.frames.hasBaseline = false
}

func (r *Reader) loadConfigLog() error {
	if r.contents.configLog != nil || r.trailer == nil {
		return nil
	}
	return r.trailer.parse(tagConfigstrings, func(in *input) { r.contents.configLog = in.data })
}

// configstringsAt returns the table as it is before the keyframe of a run.
func (c *contents) configstringsAt(h Header, run int) (*Configstrings, error) {
	table, in := h.Configstrings.Clone(), input{data: c.configLog}
	for range run + 1 {
		readTable(&in, table)
	}
	if in.err != nil {
		return nil, errorf(ErrCorrupt, "the trailer's configstrings for run %d: %v", run, in.err)
	}
	return table, nil
}

// scan decodes a file that has no trailer, to find its summary and runs. The reader's position does not change.
func (r *Reader) scan() error {
	if r.contents != nil {
		return nil
	}
	second := &Reader{file: r.file, header: r.header, start: r.start, end: r.end}
	found, err := second.decodeAll(func(*Frame, int64) error { return nil })
	r.contents = found
	return err
}

// decodeAll decodes every frame from the first, and calls visit with each frame and its offset.
func (r *Reader) decodeAll(visit func(f *Frame, offset int64) error) (*contents, error) {
	r.rewind()
	l := trailerBuilder{summarizer: newSummarizer(r.header)}
	var f Frame
	var rec parsedPacket
	for {
		offset := r.in.offset
		if err := r.Next(&f); errors.Is(err, io.EOF) {
			return l.contents(), nil
		} else if err != nil {
			return nil, err
		}
		if err := visit(&f, offset); err != nil {
			return nil, atFrame(f.Number, offset, err)
		}
		rec.describe(&f)
		rec.position, rec.frame = r.position-1, r.raw
		l.addFrame(&rec, f.Configstrings, offset)
	}
}

func (s *Summary) wallAt(f *Frame) time.Time {
	return wallTime(s.Anchors, f.Number, func(a Anchor) int { return a.Frame }, f.Elapsed)
}

// gapBefore returns a copy of the gap declared before a frame, or nil.
func (s *Summary) gapBefore(frame int) *Gap {
	if i, ok := slices.BinarySearchFunc(s.Gaps, frame, func(g Gap, frame int) int { return g.Frame - frame }); ok {
		return new(s.Gaps[i])
	}
	return nil
}
