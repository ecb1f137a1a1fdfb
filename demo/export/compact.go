package export

import (
	"errors"
	"io"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/compact"
)

// isWhole reports whether the options ask for nothing but a format.
func (j *job) isWhole() bool { return j.Options == Options{Format: j.Format} }

// expand makes a job on a .mvdz file read the MVD1 file in it, so that all its sources share the decoded blocks.
func (j *job) expand() error {
	if j.wasCompact = compact.Is(j.file); !j.wasCompact {
		return nil
	}
	content, err := compact.NewReader(j.file, j.size)
	if err == nil {
		j.file, j.size = content, content.Size()
	}
	return err
}

// copyFile writes the file as it is.
func (j *job) copyFile(w io.Writer) error {
	_, err := io.Copy(w, io.NewSectionReader(j.file, 0, j.size))
	return err
}

// writeCompact codes an MVD1 file as it is, and of anything else what writeMVD makes.
func (j *job) writeCompact(w io.Writer) error {
	out := compact.NewWriter(w)
	src, err := demo.NewSource(j.file, j.size)
	if reader, isMVD := src.(*demo.Reader); isMVD && j.isWhole() {
		// Nobody should take a damaged file for sound because it converted. A recording that was never finished may end anywhere.
		if err = demo.Each(reader, func(*demo.Frame) error { return nil }); err == nil || errors.Is(err, demo.ErrTruncated) && !reader.Finished() {
			err = j.copyFile(out)
		}
	} else if err == nil {
		err = j.writeMVD(out)
	}
	if err != nil {
		return err
	}
	return out.Close()
}
