package demofile

import (
	"crypto/rand"
	"errors"
	"fmt"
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
