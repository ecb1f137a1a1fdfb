package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/compact"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/match"
)

// upload is a file on its way to becoming a match.
type upload struct {
	scratch ScratchFile // holds all that is made of the file, one thing after another
	name    string
	file    *io.SectionReader

	// These are set by read.
	header     demo.Header         // of the first recording
	recordings []*io.SectionReader // as MVD1
	original   *match.Original     // or nil, if the file is no client's demo
	sha256     string              // by which a second import is recognised
}

// keep returns what write appends to the scratch file, also if it fails.
func (u *upload) keep(write func(io.Writer) error) (*io.SectionReader, error) {
	start, startErr := u.scratch.Seek(0, io.SeekEnd)
	err := write(struct{ io.WriteSeeker }{u.scratch}) // without the file's ReadFrom, which checks no room
	end, endErr := u.scratch.Size()
	return io.NewSectionReader(u.scratch, start, end-start), cmp.Or(startErr, endErr, err)
}

func (u *upload) unpack() error {
	packed, err := demo.ListPacked(u.file, u.file.Size())
	switch {
	case len(packed) == 0:
		return err
	case len(packed) > 1:
		return fmt.Errorf(`%w: the zip archive holds %d files, which "mvd import" sends one by one`, ErrBadFile, len(packed))
	}
	u.name = cmp.Or(packed[0].Name, u.name)
	// What a cut-off archive gives is a cut-off file, and is judged as one.
	if u.file, err = u.keep(packed[0].Unpack); errors.Is(err, demo.ErrTruncated) && u.file.Size() > 0 {
		return nil
	}
	return err
}

// expand replaces a .mvdz file by the MVD1 file that it holds.
func (u *upload) expand(ctx context.Context) error {
	if !compact.Is(u.file) {
		return nil
	}
	file := u.file
	content, err := compact.NewReader(file, file.Size())
	if err != nil {
		return err
	} else if content.Size() > demo.MaxUnpackedSize {
		return fmt.Errorf("%w: it holds more than %d GiB", demo.ErrLimit, demo.MaxUnpackedSize>>30)
	}
	u.file, err = u.keep(func(w io.Writer) error {
		return export.Write(ctx, w, file, file.Size(), export.Options{Format: export.MVD})
	})
	return err
}

// read unpacks the file, and makes its recordings.
func (u *upload) read(ctx context.Context) error {
	if err := u.unpack(); err != nil {
		return err
	}
	u.name = demo.UnpackedName(u.name[strings.LastIndexAny(u.name, `/\`)+1:])
	if err := u.expand(ctx); err != nil {
		return err
	}
	source, err := demo.NewSource(u.file, u.file.Size())
	if err != nil {
		return err
	}
	u.header = source.Header()
	if u.recordings, err = demo.Split(u.file, u.file.Size()); err != nil {
		return err
	}
	if _, isMVD := source.(*demo.Reader); !isMVD {
		for i, part := range u.recordings {
			u.recordings[i], err = u.keep(func(w io.Writer) error {
				return export.Write(ctx, w, part, part.Size(), export.Options{Format: export.MVD})
			})
			if err != nil && len(u.recordings) > 1 {
				return fmt.Errorf("recording %d: %w", i+1, err)
			} else if err != nil {
				return err
			}
		}
	}
	client, isClient := source.(*demo.ClientReader)
	if !isClient {
		u.sha256, err = hashOf(u.recordings[0])
		return err
	}
	u.sha256, err = hashOf(u.file)
	u.original = &match.Original{Format: u.formatOf(client), Size: u.file.Size(), SHA256: u.sha256}
	return err
}

// formatOf goes by the file's name where it can, since the game's four protocols have one layout.
func (u *upload) formatOf(client *demo.ClientReader) string {
	extension := strings.TrimPrefix(strings.ToLower(path.Ext(u.name)), ".")
	switch {
	case client.UrbanTerror():
		return string(export.URT)
	case slices.Contains([]string{"dm_66", "dm_67", "dm_68", "dm_71"}, extension):
		return extension
	}
	return string(export.ViewFormat(u.header.Configstrings))
}

func hashOf(file *io.SectionReader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, io.NewSectionReader(file, 0, file.Size()))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// describe checks each recording, and works out its result.
func (u *upload) describe() ([]catalog.Recording, error) {
	recordings := make([]catalog.Recording, len(u.recordings))
	for i, file := range u.recordings {
		report, err := demo.Verify(file, file.Size())
		if err != nil {
			return nil, badFile(err)
		}
		if report.Summary.Frames == 0 {
			return nil, fmt.Errorf("%w: it has no frames", ErrBadFile)
		}
		sum := u.sha256
		if u.original != nil {
			if sum, err = hashOf(file); err != nil {
				return nil, err
			}
		}
		r := &recordings[i]
		r.Number, r.StartTime = i+1, startOf(u.header)
		r.Describe(report.Summary, file.Size(), sum)
		if err := AddResult(r, file); err != nil {
			return nil, err
		}
	}
	return recordings, nil
}

// startOf returns the header's time, as UTC if it has no zone, or zero if it has none.
func startOf(h demo.Header) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, h.Timestamp); err == nil {
			return t
		}
	}
	return time.Time{}
}

// importedMatch returns a stored match that is named after a file.
// If the file has no time, or the clock that made it was wrong, the match has just ended.
func importedMatch(name string, labels map[string]string, recordings ...catalog.Recording) *catalog.Match {
	first, last := &recordings[0], &recordings[len(recordings)-1]
	if end := catalog.Now(); first.StartTime.Unix() <= 0 || last.EndTime.After(end) {
		for i, r := range slices.Backward(recordings) {
			recordings[i].StartTime, recordings[i].EndTime = end.Add(-time.Duration(r.DurationMS)*time.Millisecond), end
			end = recordings[i].StartTime
		}
	}
	id := catalog.MakeID(cmp.Or(strings.TrimSuffix(name, path.Ext(name)), importServer), "")
	m := catalog.NewMatch(id, importServer, catalog.OriginImport, labels, first.StartTime.Truncate(time.Microsecond))
	for _, r := range recordings {
		m.Record(r)
	}
	m.Stop(catalog.EndStopped, last.EndTime)
	m.Seal()
	m.Conclude()
	return m
}
