//go:build !linux && !darwin && !freebsd

package disk

// Measure cannot know the space on this system.
func Measure(string) (space Space, known bool) { return Space{}, false }
