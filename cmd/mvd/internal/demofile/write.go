package demofile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes the file at path from what fill writes, replacing any that is
// there. After an error nothing has changed.
func Write(path string, fill func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", path)
	}
	staging := filepath.Join(filepath.Dir(path), ".mvd-"+rand.Text())
	file, err := os.OpenFile(staging, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("create %s: %w", path, cause.Err)
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(staging, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(staging))
	}
	return nil
}

// TemporaryFile is a file in the system's folder for those. Closing it removes it.
type TemporaryFile struct {
	*io.SectionReader
	file  *os.File
	named bool
}

// Temporary returns a file with what fill writes. Reading it fails once ctx is done.
func Temporary(ctx context.Context, fill func(io.Writer) error) (*TemporaryFile, error) {
	file, err := os.CreateTemp("", "mvd-")
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	t := &TemporaryFile{file: file, named: os.Remove(file.Name()) != nil}
	if err = fill(file); err == nil {
		t.SectionReader, err = contentOf(ctx, file)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close closes and removes the file.
func (t *TemporaryFile) Close() error {
	err := t.file.Close()
	if t.named {
		err = errors.Join(err, os.Remove(t.file.Name()))
	}
	return err
}
