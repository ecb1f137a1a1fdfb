package message

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/q3mvd/mvd/demo/text"
)

const (
	// MaxCommandLength is the length of the longest command that a server sends.
	MaxCommandLength = 1022

	maxPiece = 999  // bytes of a long configstring in one command
	maxValue = 8180 // bytes in a configstring that commands set; the client's buffer also holds the command
	maxWhole = 8191 // bytes in any configstring
)

// SetsConfigstring reports whether a command with this first word sets a configstring or a piece of one.
func SetsConfigstring(verb string) bool {
	return verb == "cs" || verb == "bcs0" || verb == "bcs1" || verb == "bcs2"
}

// AppendConfigstring appends the commands that set a configstring: one cs, or for a long value
// its pieces. Such a command cannot hold everything, so the value is cut at a zero byte and at
// 8,180 bytes, and its double quotes become single ones.
func AppendConfigstring(commands [][]byte, index int, value []byte) [][]byte {
	value, _, _ = bytes.Cut(value[:min(len(value), maxValue)], []byte{0})
	value = bytes.ReplaceAll(value, []byte(`"`), []byte(`'`))
	verb := "cs"
	for first := true; len(value) > maxPiece; first, verb = false, "bcs2" {
		if verb = "bcs1"; first {
			verb = "bcs0"
		}
		commands, value = append(commands, fmt.Appendf(nil, "%s %d \"%s\"\n", verb, index, value[:maxPiece])), value[maxPiece:]
	}
	return append(commands, fmt.Appendf(nil, "%s %d \"%s\"\n", verb, index, value))
}

// Pieces reads the commands that set configstrings, and joins the pieces of a long one. The zero value is ready for use.
type Pieces struct {
	begun bool
	index int
	value []byte
}

// Read takes a command for which [SetsConfigstring] is true. If that completes a configstring, Read
// returns its index and a value that the caller may keep. Otherwise the index is -1. Pieces
// whose first is missing, as at the start of a demo, are ignored.
func (p *Pieces) Read(command []byte) (index int, value []byte, err error) {
	words := text.Words(command)
	if len(words) < 2 {
		return -1, nil, nil
	}
	verb, index, piece := words[0], text.Int(words[1]), strings.Join(words[2:], " ")
	if verb == "cs" || verb == "bcs0" {
		*p = Pieces{begun: true, index: index}
	}
	if !p.begun {
		return -1, nil, nil
	}
	p.value = append(p.value, piece...)
	switch {
	case p.index < 0 || p.index >= MaxConfigstrings || len(p.value) > maxWhole:
		p.begun = false
		return -1, nil, fmt.Errorf("%w: a command gives configstring %d a value of %d bytes", ErrMalformed, p.index, len(p.value))
	case verb == "bcs0" || verb == "bcs1":
		return -1, nil, nil
	}
	p.begun = false
	return p.index, p.value, nil
}
