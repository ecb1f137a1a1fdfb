// Package demofile opens recordings by path, and writes files whole or not at all.
package demofile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/q3mvd/mvd/demo"
)

// File is a [demo.Source] for a file in any format. Its errors name the path.
type File struct {
	source demo.Source
	file   *os.File
	size   int64
}

// Open tells the format by the content, whatever the file is called.
func Open(path string) (*File, error) {
	file, size, err := OpenBytes(path)
	if err != nil {
		return nil, err
	}
	source, err := demo.NewSource(file, size)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return &File{source, file, size}, nil
}

// OpenBytes opens a regular file without looking into it, and returns its size.
func OpenBytes(path string) (*os.File, int64, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Header describes the recording.
func (f *File) Header() demo.Header { return f.source.Header() }

// Next overwrites into with the next frame, or returns io.EOF.
func (f *File) Next(into *demo.Frame) error {
	err := f.source.Next(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	return err
}

// Source returns the reader of the file's format, such as a [*demo.Reader].
func (f *File) Source() demo.Source { return f.source }

// Size returns the file's size in bytes.
func (f *File) Size() int64 { return f.size }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
