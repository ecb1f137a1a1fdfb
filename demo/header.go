package demo

import (
	"bytes"
	"fmt"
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

// The three formats have the same header, except that only MVD1 has an index offset.
const (
	magicMVD     = "MVD1"
	magicTVD     = "TVD1"
	magicCapture = "Q3RW"

	headerVersion = 1
	indexOffsetAt = 16
	endOfTable    = 0xFFFF
)

// appendHeader appends the header of a format, with an index offset of zero.
func appendHeader(dst []byte, magic string, h Header) []byte {
	dst = append(dst, magic...)
	dst = le.AppendUint32(dst, headerVersion)
	dst = le.AppendUint32(dst, uint32(h.FPS))
	dst = le.AppendUint32(dst, uint32(h.MaxClients))
	if magic == magicMVD {
		dst = le.AppendUint64(dst, 0)
	}
	dst = append(append(dst, h.Map...), 0)
	dst = append(append(dst, h.Timestamp...), 0)
	return appendTable(dst, h.Configstrings)
}

func readHeader(in *input, magic string) (h Header, indexOffset int64, err error) {
	if h, indexOffset, err = readUncheckedHeader(in, magic); err != nil {
		return h, 0, err
	}
	if err := h.Validate(); err != nil {
		return h, 0, fmt.Errorf("header: %w", err)
	}
	return h, indexOffset, nil
}

// readUncheckedHeader is readHeader without the check of sv_fps and max clients, which Repair can correct.
func readUncheckedHeader(in *input, magic string) (h Header, indexOffset int64, err error) {
	in.fill(signatureSize)
	if in.err == nil && !bytes.HasPrefix(in.data, []byte(magic)) {
		return h, 0, wrongFormat(in.data, magic)
	}
	in.take(len(magic))
	if v := in.u32(); v != headerVersion {
		in.fail(errorf(ErrVersion, "%s version %d, and only %d is known", magic, v, headerVersion))
	}
	h.FPS, h.MaxClients = int(in.i32()), int(in.i32())
	if magic == magicMVD {
		indexOffset = in.i64()
	}
	h.Map, h.Timestamp = in.cstr("the map name"), in.cstr("the timestamp")
	h.Configstrings = new(Configstrings)
	readTable(in, h.Configstrings)
	if in.err != nil {
		return h, 0, atByte("header", in.offset, in.err)
	}
	return h, indexOffset, nil
}

func appendTable(dst []byte, t *Configstrings) []byte {
	for index, value := range t.All() {
		dst = appendConfigstring(dst, index, value)
	}
	return le.AppendUint16(dst, endOfTable)
}

func appendConfigstring(dst []byte, index int, value []byte) []byte {
	dst = le.AppendUint16(dst, uint16(index))
	return append(le.AppendUint16(dst, uint16(len(value))), value...)
}

// readTable applies a list of configstrings to t.
func readTable(in *input, t *Configstrings) {
	for last := -1; in.err == nil; {
		index := in.u16()
		if index == endOfTable {
			return
		}
		if index <= last {
			in.fail(errorf(ErrCorrupt, "configstring %d follows %d", index, last))
		}
		in.fail(t.Set(index, in.take(in.u16())))
		last = index
	}
}
