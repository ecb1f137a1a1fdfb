package demo

import (
	"errors"
	"io"

	"github.com/q3mvd/mvd/demo/compact"
)

// newCompactReader reads the MVD1 file that a .mvdz file holds.
func newCompactReader(file io.ReaderAt, size int64) (*Reader, error) {
	content, err := compact.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	return NewReader(content, content.Size())
}

// repairCompact is [Repair] for a .mvdz file. It repairs the MVD1 file in it, in which a damaged block has become zeros.
func repairCompact(w io.Writer, file io.ReaderAt, size int64) (Repaired, error) {
	content, err := compact.Salvage(file, size)
	if err != nil {
		return Repaired{}, err
	}
	repaired, err := repairMVD(w, content, content.Size())
	if damage := content.Damage(); damage != nil && (isDamage(err) || errors.Is(err, ErrFormat)) { // the header is lost
		return Repaired{}, damage
	} else if damage != nil {
		repaired.Warnings = append([]string{damage.Error()}, repaired.Warnings...)
	}
	return repaired, err
}
