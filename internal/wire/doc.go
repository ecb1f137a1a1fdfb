// Package wire converts between the messages of the stream and the types of
// package demo. docs/stream.md has the byte layout of both frame forms.
//
// Decoding trusts nothing: every error names its cause and wraps [ErrInvalid].
package wire

import (
	"errors"
	"fmt"

	"github.com/q3mvd/mvd/msg"
)

// ErrInvalid marks a message that breaks the stream's contract.
var ErrInvalid = errors.New("invalid entry")

const (
	// On the wire an entity has two more words than its state.
	flagsWord        = msg.EntityWords
	singleClientWord = msg.EntityWords + 1
	entityWords      = msg.EntityWords + 2

	wholeEntitySize = 2 + 4*entityWords
	wholePlayerSize = 1 + msg.PlayerSize

	entityRemoved = 0x8000
	playerRemoved = 0x80
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}
