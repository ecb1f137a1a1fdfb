package demo

import (
	"bytes"
	"errors"
	"io"
	"time"
)

// Source gives the frames of one recording in order.
type Source interface {
	// Header describes the recording, with the configstrings as they were
	// before its first frame. The caller must not change that table.
	Header() Header
	// Next overwrites into with the next frame, or returns io.EOF. The caller
	// may change the frame. Its text is valid until the next call.
	Next(into *Frame) error
}

// Each calls visit with every remaining frame of a source, and reuses one Frame for all
// of them. It stops at the first error from the source or from visit.
func Each(src Source, visit func(*Frame) error) error {
	var f Frame
	for {
		if err := src.Next(&f); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(&f); err != nil {
			return err
		}
	}
}

// Clip returns the frames of an unread source whose elapsed time lies between from and
// to, both included. A to of 0 means the end. The header has the configstrings
// as they are before the first of those frames, so the clip stands alone. The
// frames keep their numbers and elapsed times.
func Clip(src Source, from, to time.Duration) (Source, error) {
	c := &clip{src: src, header: src.Header(), to: to}
	if from <= 0 {
		return c, nil
	}
	if r, ok := src.(*Reader); ok && r.HasTrailer() {
		err := r.Seek(from)
		c.header.Configstrings, c.atClipStart = r.Configstrings().Clone(), true
		return c, err
	}
	c.header.Configstrings = c.header.Configstrings.Clone()
	for f := new(Frame); c.first == nil; {
		switch err := src.Next(f); {
		case errors.Is(err, io.EOF):
			c.done = true
			return c, nil
		case err != nil:
			return nil, err
		case f.Elapsed >= from:
			c.first, c.atClipStart = f, true
		default:
			if err := c.header.Configstrings.Apply(f.Configstrings); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

type clip struct {
	src         Source
	header      Header
	to          time.Duration
	first       *Frame // read from the source, and not yet returned
	atClipStart bool   // the next frame is the clip's first, and not the source's
	done        bool
}

func (c *clip) Header() Header { return c.header }

func (c *clip) Next(into *Frame) error {
	switch {
	case c.done:
		return io.EOF
	case c.first != nil:
		into.CopyFrom(c.first)
		c.first = nil
	default:
		if err := c.src.Next(into); err != nil {
			return err
		}
	}
	if c.atClipStart {
		into.Gap, c.atClipStart = nil, false // a gap before the first frame is outside the clip
	}
	if c.done = c.to > 0 && into.Elapsed > c.to; c.done {
		return io.EOF
	}
	return nil
}

// Restarts reports whether a map_restart ran just before the frame. Its arguments are
// the server time of the previous frame, and the configstrings after that frame.
//
// Some recorders miss the command. The restart then shows as a new start time for the level
// together with a jump in server time, since the engine runs a few unrecorded frames at a restart.
func (f *Frame) Restarts(lastTime int32, before *Configstrings) bool {
	for _, c := range f.Commands {
		if c.Target == Everyone && string(bytes.TrimSpace(c.Text)) == "map_restart" {
			return true
		}
	}
	const settling = 300 * time.Millisecond
	for _, c := range f.Configstrings {
		if c.Index == ConfigLevelStart && !bytes.Equal(c.Value, before.Get(c.Index)) {
			return Step(lastTime, f.ServerTime) >= settling
		}
	}
	return false
}
