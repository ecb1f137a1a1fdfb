//go:build linux || darwin || freebsd

package local

import "golang.org/x/sys/unix"

// Space returns the bytes of the file system that holds path: those that are free for a
// user who is not root, and all. It returns zeros if they cannot be known.
func Space(path string) (free, total int64) {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return 0, 0
	}
	block := int64(fs.Bsize) //nolint:unconvert // its type differs between systems
	return int64(fs.Bavail) * block, int64(fs.Blocks) * block
}
