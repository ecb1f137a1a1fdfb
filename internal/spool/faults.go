//go:build faults

package spool

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// In a build with the tag "faults", the spool's disk is as bad as a disk may be. What is not
// synced dies with the process, as in a power cut, and a sync can be torn. While the file that
// SPOOL_FAULT_FILE names holds one of these words, it also fails:
//
//	full   a write stops half way
//	sync   a sync fails and leaves zeros, and the next one succeeds with nothing to do
//	stuck  the same, and the file cannot be cut back
func init() {
	open := openFile
	openFile = func(name string, flag int) (file, error) {
		f, err := open(name, flag)
		if err != nil {
			return nil, err
		}
		return &faultyFile{file: f}, nil
	}
}

func fault() string {
	word, _ := os.ReadFile(os.Getenv("SPOOL_FAULT_FILE")) // no file, no fault
	return string(word)
}

type faultyFile struct {
	file
	unsynced []byte
}

func (f *faultyFile) Write(p []byte) (int, error) {
	if fault() == "full" {
		n, _ := f.file.Write(p[:len(p)/2])
		return n, syscall.ENOSPC
	}
	f.unsynced = append(f.unsynced, p...)
	return len(p), nil
}

func (f *faultyFile) Sync() error {
	data := f.unsynced
	f.unsynced = nil
	if word := fault(); word == "sync" || word == "stuck" {
		clear(data[len(data)/2:])
		_, err := f.file.Write(data)
		return errors.Join(syscall.EIO, err)
	}
	_, first := f.file.Write(data[:len(data)/2])
	time.Sleep(20 * time.Millisecond) // long enough for some kills to fall here
	_, second := f.file.Write(data[len(data)/2:])
	return errors.Join(first, second, f.file.Sync())
}

func (f *faultyFile) Truncate(size int64) error {
	if fault() == "stuck" {
		return syscall.EIO
	}
	f.unsynced = nil
	return f.file.Truncate(size)
}
