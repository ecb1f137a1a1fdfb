package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// dropFromCache frees the memory that a synced file takes in the page cache. When a round's matches are stored
// together, they would otherwise push out the spool and the catalog, and each would have to wait for fresh pages.
func dropFromCache(f *os.File) {
	_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) // only advice
}
