//go:build linux || darwin || freebsd

package disk

import "golang.org/x/sys/unix"

// Measure returns the space of the file system that holds path, if it can be known.
func Measure(path string) (space Space, known bool) {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil || fs.Blocks == 0 {
		return Space{}, false
	}
	block := int64(fs.Bsize) //nolint:unconvert // its type differs between systems
	return Space{Free: int64(fs.Bavail) * block, Total: int64(fs.Blocks) * block}, true
}
