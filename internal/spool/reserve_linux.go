package spool

import "golang.org/x/sys/unix"

// ampleRoom is how many bytes must be free for any to be set aside. On a fuller disk, frames need them. Tests change it.
var ampleRoom uint64 = 4 << 30

// reserve sets room aside for a file, without changing its length, and reports whether the file may now have some.
// Files that grow side by side, a second at a time, otherwise end up in many small pieces, and are slow to read
// and to delete. Truncating the file gives the rest back.
func reserve(f file, size int64) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &fs) != nil || fs.Bavail*uint64(fs.Bsize) < ampleRoom {
		return false
	}
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size) // the file works without it
	return true
}
