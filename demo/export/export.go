// Package export makes other files of a recording: a clip, a public copy, TVD1,
// any player's view as a stock demo, and tables of the frames.
//
// It streams: memory does not grow with the frames of a match.
package export

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/mod"
	"github.com/q3mvd/mvd/demo/public"
)

// Write converts a file in any format that [demo.NewSource] reads. An error that
// wraps [ErrOptions] comes before anything is written. After any other error, the
// caller must discard the output.
//
// From MVD1 to [MVDZ] and back, with no other option, it keeps every byte.
func Write(ctx context.Context, w io.Writer, file io.ReaderAt, size int64, o Options) error {
	j, err := newJob(ctx, file, size, o)
	if err != nil {
		return err
	}
	switch {
	case o.Format == MVD && j.wasCompact && j.isWhole():
		return j.copyFile(w)
	case o.Format == MVD:
		return j.writeMVD(w)
	case o.Format == MVDZ:
		return j.writeCompact(w)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	switch o.Format {
	case TVD:
		err = j.writeTVD(out)
	case CSV:
		err = j.writeAim(out)
	default:
		err = j.writeView(out)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// cancellable is a file whose reads fail once a context is done.
type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c *cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}

// job is one export: a file, and what to make of it.
type job struct {
	Options
	file io.ReaderAt
	size int64
	mod  *mod.Mod // set by findPlayer

	wasCompact bool // file is the content of a .mvdz file
}

// newJob checks the options, and turns a game and its clock into elapsed times.
func newJob(ctx context.Context, file io.ReaderAt, size int64, o Options) (*job, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	j := &job{file: &cancellable{ctx, file}, size: size, Options: o}
	if err := j.expand(); err != nil || o.Game == 0 {
		return j, err
	}
	return j, j.findGame()
}

// open returns a new source of the frames that the options ask for, and the source of
// the whole recording that it reads from.
func (j *job) open() (chosen, whole demo.Source, err error) {
	if whole, err = demo.NewSource(j.file, j.size); err != nil {
		return nil, nil, err
	}
	if chosen, err = demo.Clip(whole, j.From, j.To); err != nil {
		return nil, nil, err
	}
	if j.Public {
		chosen = public.Source(chosen)
	}
	return chosen, whole, nil
}

// openEarlier is like open, but begins up to lookBack sooner.
func (j *job) openEarlier(lookBack time.Duration) (demo.Source, error) {
	earlier := *j
	earlier.From = max(j.From-lookBack, 0)
	src, _, err := earlier.open()
	return src, err
}

// each is like [demo.Each], but returns an error if a clip has no frame.
func (j *job) each(src demo.Source, visit func(*demo.Frame) error) error {
	empty := true
	err := demo.Each(src, func(f *demo.Frame) error {
		empty = false
		return visit(f)
	})
	if err != nil || !empty || j.From == 0 {
		return err
	}
	s, err := j.summary()
	if err != nil {
		return err
	}
	return badOptions("no frame lies in that range; the recording lasts %v", s.Duration)
}

// summary describes the whole recording.
func (j *job) summary() (demo.Summary, error) {
	src, err := demo.NewSource(j.file, j.size)
	if err != nil {
		return demo.Summary{}, err
	}
	return demo.Summarize(src)
}

func (j *job) writeMVD(w io.Writer) error {
	if j.isWhole() && j.isValidMVD() {
		// Repair copies the frames bit for bit. Decoding and encoding them again could change the bits.
		_, err := demo.Repair(w, j.file, j.size)
		return err
	}
	var indexOffset int64
	if !canSeek(w) {
		var err error
		if indexOffset, err = j.encode(io.Discard, 0); err != nil {
			return err
		}
	}
	_, err := j.encode(w, indexOffset)
	return err
}

func (j *job) isValidMVD() bool {
	if _, err := demo.NewReader(j.file, j.size); err != nil {
		return false
	}
	_, err := demo.Verify(j.file, j.size)
	return err == nil
}

// canSeek tries a seek, since a pipe is an *os.File too but cannot seek.
func canSeek(w io.Writer) bool {
	s, ok := w.(io.Seeker)
	if !ok {
		return false
	}
	_, err := s.Seek(0, io.SeekCurrent)
	return err == nil
}

// encode writes the frames as MVD1, and returns the offset of the index. For a writer that
// cannot seek, indexOffset must be that offset, as an earlier pass returned it.
func (j *job) encode(w io.Writer, indexOffset int64) (int64, error) {
	src, whole, err := j.open()
	if err != nil {
		return 0, err
	}
	out, err := demo.NewWriter(w, src.Header())
	if err != nil {
		return 0, err
	}
	out.SetIndexOffset(indexOffset)
	if err := j.each(j.withFinalScoreboards(src), out.Write); err != nil {
		return 0, err
	}
	if g := demo.FinalGap(whole); g != nil && (j.To == 0 || j.To > g.Elapsed) {
		out.Gap(*g)
	}
	err = out.Close()
	return out.IndexOffset(), err
}

func (j *job) writeTVD(w io.Writer) error {
	src, _, err := j.open()
	if err != nil {
		return err
	}
	// The header waits for a frame, so that an empty range writes nothing.
	begin := sync.OnceValues(func() (*demo.TVDWriter, error) { return demo.NewTVDWriter(w, src.Header()) })
	err = j.each(j.withFinalScoreboards(src), func(f *demo.Frame) error {
		out, err := begin()
		if err != nil {
			return err
		}
		return out.Write(f)
	})
	if err != nil {
		return err
	}
	out, err := begin()
	if err != nil {
		return err
	}
	return out.Close()
}
