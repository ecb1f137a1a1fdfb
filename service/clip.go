package service

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/spool"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// runningClip returns the number of the recording if the request is for a clip of one that is not stored yet, and
// the caller may have that. A request with no range waits for the whole file, so that nobody takes a part for it.
func runningClip(c *caller, m *catalog.Match, request *mvdv1.DownloadRecordingRequest) (number int, ok bool) {
	if number = int(request.GetNumber()); number == 0 && len(m.Recordings) > 0 {
		number = m.Recordings[0].Number
	}
	r := m.Recording(number)
	return number, r != nil && !r.Stored && !m.Unwanted() && c.among(insiders) && (request.GetFrom() != nil || request.GetTo() != nil)
}

// clipRunning cuts a clip from what the spool has of a recording. It returns [spool.ErrGone] if that has just been stored.
func (s *Service) clipRunning(ctx context.Context, m *catalog.Match, number int, o export.Options) (*download, error) {
	// The spool grows once a second, so the callers of one second can share a file.
	key := fmt.Sprint(m.FileKey(number), " at ", time.Now().Unix())
	soFar, err := s.converted(ctx, key, func(ctx context.Context, w io.Writer) error {
		return s.parts.Spool.WriteSoFar(ctx, spool.Key{Match: m.Key, Number: number}, w)
	})
	if err != nil {
		return nil, err
	}
	defer soFar.Close()
	file, err := s.converted(ctx, fmt.Sprintf("%s %#v", soFar.SHA256, o), func(ctx context.Context, w io.Writer) error {
		return s.turns.pace(ctx, soFar.SectionReader, func(file *io.SectionReader) error { return export.Write(ctx, w, file, file.Size(), o) })
	})
	if err != nil {
		return nil, err
	}
	return &download{file, fileName(m, number, "-running"+suffixOf(o)), file.Size(), file.SHA256}, nil
}
