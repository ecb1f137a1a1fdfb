// Package fault has the kinds of error that package demo exports, so that packages which demo imports can return them too.
package fault

import (
	"errors"
	"fmt"
)

// The kinds.
var (
	ErrFormat    = errors.New("unknown format")
	ErrVersion   = errors.New("unsupported version")
	ErrTruncated = errors.New("truncated")
	ErrCorrupt   = errors.New("damaged data")
	ErrChecksum  = errors.New("checksum mismatch")
	ErrLimit     = errors.New("limit exceeded")
	ErrInvalid   = errors.New("invalid value")
)

// Errorf returns an error of a kind.
func Errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// IsDamage reports whether err means damaged content, and not a failed read or an unknown version.
func IsDamage(err error) bool {
	return errors.Is(err, ErrTruncated) || errors.Is(err, ErrCorrupt) || errors.Is(err, ErrChecksum) || errors.Is(err, ErrLimit)
}
