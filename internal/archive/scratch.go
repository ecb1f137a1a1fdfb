package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"syscall"

	"github.com/q3mvd/mvd/storage/local"
)

// ErrNoRoom says that the disk is too full for a temporary file.
var ErrNoRoom = errors.New("the node's data disk is too full")

// maxReserve is the room that is left to the spool, unless that is over a quarter of the disk.
const maxReserve = 1 << 30

// Scratch is a folder of temporary files on the data disk, since the system's own
// folder for them is often in memory. They never take the disk's last room, which is the spool's.
type Scratch string

// Reset makes the folder, without whatever a crash left in it.
func (d Scratch) Reset() error {
	if err := os.RemoveAll(string(d)); err != nil {
		return err
	}
	return os.MkdirAll(string(d), 0o750)
}

// CheckRoom returns [ErrNoRoom] unless the disk can take size bytes more.
func (d Scratch) CheckRoom(size int64) error {
	if free, reserve := d.room(); free-size < reserve {
		return fmt.Errorf("%w: %d MiB are free, and the last %d MiB are kept for recording", ErrNoRoom, free>>20, reserve>>20)
	}
	return nil
}

// room returns the disk's free bytes, and how many of them are the spool's.
func (d Scratch) room() (free, reserve int64) {
	free, total := local.Space(string(d))
	if total == 0 {
		return math.MaxInt64, 0
	}
	return free, min(total/4, maxReserve)
}

// ScratchFile is removed when it is closed.
type ScratchFile struct {
	*os.File
	dir   Scratch
	named bool
}

// Create returns a new, empty file. It makes the folder again if someone has removed it.
func (d Scratch) Create() (ScratchFile, error) {
	// Not its parents: a data folder that has gone must not be made anew on another disk.
	if err := os.Mkdir(string(d), 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return ScratchFile{}, nameFullDisk(err)
	}
	file, err := os.CreateTemp(string(d), "")
	if err != nil {
		return ScratchFile{}, nameFullDisk(err)
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	return ScratchFile{File: file, dir: d, named: os.Remove(file.Name()) != nil}, nil
}

// Write returns [ErrNoRoom], and writes nothing, if p would use space that is reserved for the spool.
func (f ScratchFile) Write(p []byte) (int, error) {
	if err := f.dir.CheckRoom(int64(len(p))); err != nil {
		return 0, err
	}
	n, err := f.File.Write(p)
	return n, nameFullDisk(err)
}

func nameFullDisk(err error) error {
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		if errors.Is(err, full) {
			return fmt.Errorf("%w: %w", ErrNoRoom, full)
		}
	}
	return err
}

// Size returns how many bytes the file holds.
func (f ScratchFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Close closes and removes the file.
func (f ScratchFile) Close() error {
	err := f.File.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
