package demo

import (
	"strings"

	"github.com/q3mvd/mvd/msg"
)

// Header is what a recording says of itself before its first frame.
type Header struct {
	FPS           int // sv_fps
	MaxClients    int
	Map           string
	Timestamp     string // ISO 8601; the engine writes local time with no zone
	Configstrings *Configstrings
}

// Validate returns an error that names the limit if the header cannot be written.
func (h Header) Validate() error {
	switch {
	case h.FPS < 1 || h.FPS > MaxFPS:
		return errorf(ErrLimit, "sv_fps %d is outside 1 to %d", h.FPS, MaxFPS)
	case h.MaxClients < 1 || h.MaxClients > msg.MaxClients:
		return errorf(ErrLimit, "max clients %d is outside 1 to %d", h.MaxClients, msg.MaxClients)
	case len(h.Map) > MaxHeaderText:
		return overLimit("the length of the map name", len(h.Map), MaxHeaderText)
	case len(h.Timestamp) > MaxHeaderText:
		return overLimit("the length of the timestamp", len(h.Timestamp), MaxHeaderText)
	case strings.ContainsRune(h.Map+h.Timestamp, 0):
		return errorf(ErrInvalid, "the map name or the timestamp holds a zero byte")
	}
	return nil
}
