//go:build linux || darwin || freebsd

package local

import "golang.org/x/sys/unix"

// Space returns the free and the total bytes of the file system that holds path. Bytes that are
// reserved for root do not count as free. It returns zeros if the sizes cannot be read.
func Space(path string) (free, total int64) {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return 0, 0
	}
	block := int64(fs.Bsize) //nolint:unconvert // its type differs between systems
	return int64(fs.Bavail) * block, int64(fs.Blocks) * block
}
