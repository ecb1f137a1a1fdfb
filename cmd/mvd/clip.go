package main

import (
	"errors"
	"regexp"
	"time"
)

var clockTime = regexp.MustCompile(`^(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d+)?)$`)

// parseClip reads a time within a recording: 90s, 1m30s, 90, 1:30 or 1:01:30.5.
func parseClip(value string) (time.Duration, error) {
	if parts := clockTime.FindStringSubmatch(value); parts != nil {
		value = "0" + parts[1] + "h0" + parts[2] + "m" + parts[3] + "s"
	}
	elapsed, err := time.ParseDuration(value)
	if err != nil || elapsed < 0 {
		return 0, errors.New("an elapsed time is like 90s or 1:30")
	}
	return elapsed, nil
}
