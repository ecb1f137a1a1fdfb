package demo

import (
	"fmt"
	"io"
)

// salvage is [Repair] for the formats without keyframes.
func salvage(w io.Writer, file io.ReaderAt, size int64) (Repaired, error) {
	first, _, err := encodeUntilDamage(io.Discard, file, size, 0)
	if err != nil {
		return Repaired{}, err
	}
	out, damage, err := encodeUntilDamage(w, file, size, first.IndexOffset())
	if err != nil {
		return Repaired{}, err
	}
	result := Repaired{Summary: out.Summary()}
	if damage != "" {
		result.Losses = []Loss{{Gap: result.Summary.Gaps[0]}}
		result.Warnings = []string{damage}
	}
	return result, nil
}

// encodeUntilDamage returns the closed writer, and a warning if it met damage.
func encodeUntilDamage(w io.Writer, file io.ReaderAt, size, indexOffset int64) (out *Writer, damage string, err error) {
	src, err := NewSource(file, size)
	if err != nil {
		return nil, "", err
	}
	if out, err = NewWriter(w, src.Header()); err != nil {
		return nil, "", err
	}
	out.SetIndexOffset(indexOffset)
	if err := Each(src, out.Write); isDamage(err) {
		out.Gap(Gap{Cause: GapDamaged})
		damage = fmt.Sprintf("%v; earlier frames are kept, with no checksum to vouch for them", err)
	} else if err != nil {
		return nil, "", err
	}
	return out, damage, out.Close()
}
