package demo

import "github.com/q3mvd/mvd/demo/internal/fault"

// KeyframeInterval is the number of frames in a full run: a keyframe and the
// deltas that follow it.
const KeyframeInterval = 150

// Limits, which writers and readers both enforce. Those on slots are
// msg.MaxEntities and msg.MaxClients.
const (
	MaxConfigstrings      = 1024     // indexes are 0 to MaxConfigstrings-1
	MaxConfigstringLength = 8191     // bytes in one configstring
	MaxCommands           = 32767    // commands in one frame
	MaxCommandLength      = 32767    // bytes in one command
	MaxCommandBytes       = 2 << 20  // bytes in all the commands of one frame
	MaxFrameSize          = 16 << 20 // bytes in an encoded frame; no frame within the limits above is larger
	MaxHeaderText         = 255      // bytes in a header's map name, and in its timestamp
	MaxFPS                = 1000     // highest sv_fps
	MaxRecordings         = 256      // maps in a client's demo
)

// Limits on packed files, in bytes.
const (
	MaxUnpackedSize = 2 << 30 // of one file
	MaxZipListSize  = 8 << 20 // of a zip archive's list of files, which is enough for about 50,000
)

// Every error about the content of a file, a packet or a frame wraps one of these.
var (
	ErrFormat    = fault.ErrFormat
	ErrVersion   = fault.ErrVersion
	ErrTruncated = fault.ErrTruncated
	ErrCorrupt   = fault.ErrCorrupt
	ErrChecksum  = fault.ErrChecksum
	ErrLimit     = fault.ErrLimit
	ErrInvalid   = fault.ErrInvalid
)

func isDamage(err error) bool { return fault.IsDamage(err) }

func errorf(kind error, format string, args ...any) error { return fault.Errorf(kind, format, args...) }

func overLimit(what string, got, limit int) error {
	return errorf(ErrLimit, "%s is %d, and the limit is %d", what, got, limit)
}
