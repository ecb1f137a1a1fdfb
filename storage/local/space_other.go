//go:build !linux && !darwin && !freebsd

package local

// Space returns zeros, since the size of a file system is not available on this operating system.
func Space(string) (free, total int64) { return 0, 0 }
