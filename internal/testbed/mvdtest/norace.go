//go:build !race

package mvdtest

const raceDetector = false
