// Package demofile opens recordings by path, and writes files whole or not at all.
//
// One file can hold several recordings: a client's demo has one for each map,
// and a zip archive has those of all its files. They are numbered from 1.
package demofile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"

	"github.com/q3mvd/mvd/demo"
)

// File is an open file in any format, packed or not.
type File struct {
	path   string
	whole  *io.SectionReader
	packed []demo.Packed
	ctx    context.Context
	file   *os.File
}

// Open tells the format by the content, whatever the file is called. Reads fail once ctx is done.
// The errors of Open, and of the methods of a File, name the path.
func Open(ctx context.Context, path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, ctx: ctx, file: file}
	if f.whole, err = contentOf(ctx, file); err == nil {
		f.packed, err = demo.ListPacked(f.whole, f.whole.Size())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Count returns how many files [File.Contents] yields.
func (f *File) Count() int { return max(len(f.packed), 1) }

// HasRecordingNames reports whether the file is a zip archive of files that are named as recordings are.
func (f *File) HasRecordingNames() bool {
	return len(f.packed) > 0 && demo.IsRecordingName(path.Base(f.packed[0].Name))
}

// Content is a file that is not packed, or no longer.
type Content struct {
	*io.SectionReader
	// Name says where it is, for messages. FileName is its own name, with no folder.
	Name, FileName string
	// Damage is what ended the unpacking early, or nil. The content is then what came before that.
	Damage error
}

// Contents yields the file itself, or each file that is packed in it. A packed one is
// in a temporary file until the next is yielded. An error is about one of them alone.
func (f *File) Contents() iter.Seq2[Content, error] {
	return func(yield func(Content, error) bool) {
		if len(f.packed) == 0 {
			yield(Content{SectionReader: f.whole, Name: f.path, FileName: filepath.Base(f.path)}, nil)
		}
		for _, p := range f.packed {
			if !f.unpack(p, yield) {
				return
			}
		}
	}
}

func (f *File) unpack(p demo.Packed, yield func(Content, error) bool) bool {
	c := Content{Name: f.path, FileName: demo.UnpackedName(filepath.Base(f.path))}
	if p.Name != "" {
		c.Name, c.FileName = f.path+": "+p.Name, demo.UnpackedName(path.Base(p.Name))
	}
	unpacked, err := Temporary(f.ctx, func(w io.Writer) error {
		err := p.Unpack(w)
		if errors.Is(err, demo.ErrTruncated) || errors.Is(err, demo.ErrCorrupt) {
			c.Damage, err = err, nil
		}
		return err
	})
	if err == nil {
		defer unpacked.Close()
		if c.SectionReader = unpacked.SectionReader; c.Size() == 0 {
			err = c.Damage
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Name, err)
	}
	return yield(c, err)
}

// Recording is one recording, as a file of its own.
type Recording struct {
	Content
	Number int
	// Alone says that the file has no other recording.
	Alone bool
}

// Matches yields the recordings of each of [File.Contents], which are valid until the next are
// yielded. A content that cannot be read comes with an error, and counts as one recording.
func (f *File) Matches() iter.Seq2[[]Recording, error] {
	return func(yield func([]Recording, error) bool) {
		number := 0
		for c, err := range f.Contents() {
			var parts []*io.SectionReader
			if err == nil {
				if parts, err = demo.Split(c, c.Size()); err != nil {
					err = fmt.Errorf("%s: %w", c.Name, err)
				}
			}
			if err != nil {
				parts = []*io.SectionReader{nil}
			}
			var recordings []Recording
			for _, part := range parts {
				number++
				r := Recording{Content: c, Number: number, Alone: len(parts) == 1 && f.Count() == 1}
				if r.SectionReader = part; !r.Alone {
					r.Name = fmt.Sprintf("%s (recording %d)", c.Name, number)
				}
				recordings = append(recordings, r)
			}
			if !yield(recordings, err) {
				return
			}
		}
	}
}

// contentOf returns the bytes that a file has now. Reading them fails once ctx is done.
func contentOf(ctx context.Context, file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(cancellable{ctx, file}, 0, info.Size()), nil
}

type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}
