package demo

import "io"

// repairByEncoding is [Repair] for TVD1, clients' demos and raw captures, which have no keyframes.
func repairByEncoding(w io.Writer, file io.ReaderAt, size int64) (Repaired, error) {
	first := reencoder{file: file, size: size}
	if err := first.run(io.Discard, 0, 0); err != nil {
		return Repaired{}, err
	}
	second := reencoder{file: file, size: size}
	if err := second.run(w, first.out.IndexOffset(), first.steps.correction(first.result.Summary.FPS)); err != nil {
		return Repaired{}, err
	}
	return second.result, nil
}

// reencoder makes one pass, in which it encodes the frames up to the first damage as MVD1.
type reencoder struct {
	file   io.ReaderAt
	size   int64
	out    *Writer
	steps  stepCounts
	result Repaired
}

func (s *reencoder) run(w io.Writer, indexOffset int64, newFPS int) error {
	src, err := NewSource(s.file, s.size)
	if err != nil {
		return err
	}
	header := src.Header()
	s.result.correctFPS(&header, newFPS)
	if s.out, err = NewWriter(w, header); err != nil {
		return err
	}
	s.out.SetIndexOffset(indexOffset)
	damage := Each(src, func(f *Frame) error {
		s.steps.add(f)
		return s.out.Write(f)
	})
	if c, ok := src.(*ClientReader); ok && damage == nil && c.CutOff() {
		damage = errorf(ErrTruncated, "the demo is cut off")
	}
	if isDamage(damage) {
		s.out.Gap(Gap{Cause: GapDamaged})
		s.result.warnf("%v; earlier frames are kept, with no checksum to vouch for them", damage)
	} else if damage != nil {
		return damage
	}
	if err := s.out.Close(); err != nil {
		return err
	}
	if s.result.Summary = s.out.Summary(); damage != nil {
		s.result.Losses = []Loss{{Gap: s.result.Summary.Gaps[0]}}
	}
	return nil
}
