package spool

import "golang.org/x/sys/unix"

// reserve sets room aside for a file, without changing its length. Files that grow side by side, a second at a
// time, otherwise end up in many small pieces, and are slow to read and to delete. Truncating gives the rest back.
func reserve(f file, size int64) {
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size) // the file works without it
}
