// Package scratch gives out temporary files on the data disk, since the system's
// own folder for them is often in memory.
package scratch

import (
	"errors"
	"os"
)

// Dir is a folder that holds nothing but temporary files.
type Dir string

// Reset makes the folder, without whatever a crash left in it.
func (d Dir) Reset() error {
	if err := os.RemoveAll(string(d)); err != nil {
		return err
	}
	return os.MkdirAll(string(d), 0o750)
}

// File is removed when it is closed.
type File struct {
	*os.File
	named bool
}

// Create returns a new, empty file.
func (d Dir) Create() (File, error) {
	file, err := os.CreateTemp(string(d), "")
	if err != nil {
		return File{}, err
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	return File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Size returns how many bytes the file holds.
func (f File) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Close closes and removes the file.
func (f File) Close() error {
	err := f.File.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
