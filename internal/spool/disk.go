package spool

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/q3mvd/mvd/storage/local"
)

const (
	fileMode   = 0o640
	folderMode = 0o750

	// asideFolder keeps damaged and superseded segments for the operator.
	asideFolder = "aside"
	// maxSyncs bounds the threads blocked in a sync, and still lets the disk group them.
	maxSyncs = 64
	// probeSize is about what a match writes in its first seconds.
	probeSize = 64 << 10
)

// ampleRoom is how many bytes must be free for the spool to trade room for speed. Tests change it.
var ampleRoom int64 = 4 << 30

// file is what the spool asks of a file that it writes.
type file interface {
	io.WriteCloser
	Sync() error
	Truncate(size int64) error
	Fd() uintptr
}

// openFile opens every file that the spool writes. Tests replace it to inject faults.
var openFile = func(name string, flag int) (file, error) { return os.OpenFile(name, flag, fileMode) }

// disk holds a folder of segments for each recording.
type disk struct {
	root  string
	lock  *flock.Flock
	syncs chan struct{}
	size  atomic.Int64
	bin   bin
	// synced has the good length of each file that could not be truncated after a failed write. Bytes beyond
	// it may be readable from the page cache, and yet not be on the disk.
	synced sync.Map
}

func openDisk(root string) (*disk, error) {
	if err := os.MkdirAll(root, folderMode); err != nil {
		return nil, err
	}
	d := &disk{root: root, lock: flock.New(filepath.Join(root, "lock")), syncs: make(chan struct{}, maxSyncs)}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrLocked
	}
	d.bin.folder = filepath.Join(root, binFolder)
	d.bin.empty()
	keys, err := d.keys(context.Background())
	for _, key := range keys {
		d.size.Add(folderSize(d.folder(key)))
	}
	if err = errors.Join(err, d.syncFolder(filepath.Dir(root))); err != nil {
		return nil, errors.Join(err, d.lock.Close())
	}
	return d, nil
}

func (d *disk) roomy() bool {
	free, _ := local.Space(d.root)
	return free >= ampleRoom
}

func (d *disk) folder(key Key) string { return filepath.Join(d.root, key.String()) }

func (d *disk) path(key Key, number int) string {
	return filepath.Join(d.folder(key), segmentName(number))
}

func (d *disk) keys(context.Context) (keys []Key, err error) {
	entries, err := os.ReadDir(d.root)
	for _, entry := range entries {
		if key, ok := parseKey(entry.Name()); ok && entry.IsDir() {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (d *disk) numbers(_ context.Context, key Key) (numbers []int, err error) {
	entries, err := os.ReadDir(d.folder(key))
	if errors.Is(err, fs.ErrNotExist) {
		// A missing folder means no segments, unless the whole spool folder is missing.
		_, err = os.Stat(d.root)
	}
	for _, entry := range entries {
		if number, ok := parseSegmentName(entry.Name()); ok {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func (d *disk) has(_ context.Context, key Key, number int) (bool, error) {
	_, err := os.Stat(d.path(key, number))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (d *disk) read(_ context.Context, key Key, number int, offset int64, buffer []byte) ([]byte, error) {
	f, err := os.Open(d.path(key, number))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrGone
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := int(max(info.Size()-offset, 0))
	buffer = slices.Grow(buffer[:0], size)[:size]
	n, err := f.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil // it has just been cut back
	}
	return buffer[:n], err
}

func (d *disk) remove(_ context.Context, key Key) error {
	size := folderSize(d.folder(key))
	if size > 0 && d.roomy() && d.bin.take(d.folder(key)) {
		d.size.Add(-size)
		return nil
	}
	err := os.RemoveAll(d.folder(key))
	d.size.Add(folderSize(d.folder(key)) - size)
	return err
}

func (d *disk) removeSegment(key Key, number int, size int64) error {
	err := os.Remove(d.path(key, number))
	if err == nil {
		d.size.Add(-size)
	}
	return err
}

// create makes an empty segment whose name is durable.
func (d *disk) create(key Key, number int) (file, error) {
	if err := os.Mkdir(d.folder(key), folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	f, err := openFile(d.path(key, number), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(d.syncFolder(d.folder(key)), d.syncFolder(d.root)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// append adds data to a file of the given size, durably or not at all.
func (d *disk) append(f file, name string, size int64, data []byte) error {
	_, err := f.Write(data)
	if err == nil {
		err = d.sync(f)
	}
	if err == nil { // a deleted file still takes writes and syncs
		_, err = os.Stat(name)
		err = nameRemoval(err)
	}
	if err == nil {
		d.size.Add(int64(len(data)))
	} else if f.Truncate(size) != nil {
		d.synced.Store(name, size)
	}
	return err
}

// cut makes the first size bytes of a file durable, and drops the rest.
func (d *disk) cut(name string, size int64) error {
	f, err := openFile(name, os.O_WRONLY)
	if err != nil {
		return err
	}
	if err = f.Truncate(size); err == nil {
		err = d.sync(f)
	}
	return errors.Join(err, f.Close())
}

func (d *disk) sync(f interface{ Sync() error }) error {
	d.syncs <- struct{}{}
	defer func() { <-d.syncs }()
	return f.Sync()
}

func (d *disk) syncFolder(name string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(d.sync(f), f.Close())
}

func (d *disk) probe() error {
	name := filepath.Join(d.root, "probe")
	defer func() { _ = os.Remove(name) }() // if this fails, the next probe overwrites the file
	return nameRemoval(d.writeFile(name, make([]byte, probeSize)))
}

func nameRemoval(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrRemoved
	}
	return err
}

func (d *disk) writeFile(name string, data []byte) error {
	f, err := openFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = d.sync(f)
	}
	return errors.Join(err, f.Close())
}

// keepDamaged saves a copy of a damaged segment.
func (d *disk) keepDamaged(key Key, number int, data []byte) error {
	folder := filepath.Join(d.root, asideFolder, key.String())
	if err := os.MkdirAll(folder, folderMode); err != nil {
		return err
	}
	return d.writeFile(filepath.Join(folder, segmentName(number)), data)
}

// setAside moves a recording's folder into asideFolder, or removes it if it is empty.
func (d *disk) setAside(key Key) error {
	folder := d.folder(key)
	size := folderSize(folder)
	if size == 0 {
		return os.RemoveAll(folder)
	}
	if err := os.MkdirAll(filepath.Join(d.root, asideFolder), folderMode); err != nil {
		return err
	}
	err := os.Rename(folder, filepath.Join(d.root, asideFolder, key.String()+"-"+rand.Text()[:8]))
	if err == nil {
		d.size.Add(-size)
	}
	return err
}

// folderSize skips what it cannot read, since the figure is only for metrics and tidying.
func folderSize(folder string) (size int64) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
