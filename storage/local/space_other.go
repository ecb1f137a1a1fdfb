//go:build !linux && !darwin && !freebsd

package local

// Space cannot know the room of a file system on this system, and returns zeros.
func Space(string) (free, total int64) { return 0, 0 }
