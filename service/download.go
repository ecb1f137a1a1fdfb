package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/internal/spool"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// downloadPiece is the size of a gRPC download's messages.
const downloadPiece = 256 << 10

// download is a file that is ready to send.
type download struct {
	io.ReadSeekCloser
	name   string
	size   int64
	sha256 string
}

// fileName is safe on any system and differs for each recording, as the key does.
func fileName(m *catalog.Match, number int, suffix string) string {
	return fmt.Sprintf("%s-%d%s", m.Key, number, suffix)
}

// open returns the stored file or, if the request asks for more or the caller
// may not have that, a conversion of it.
func (s *Service) open(ctx context.Context, m *catalog.Match, request *mvdv1.DownloadRecordingRequest) (*download, error) {
	if strings.EqualFold(request.GetFormat(), formatOriginal) {
		return s.openOriginal(ctx, m, request)
	}
	want, err := conversionOf(request)
	if err != nil {
		return nil, err
	}
	view := callerOf(ctx).view
	want.Public = want.Public || view.Public
	if number, running := runningClip(callerOf(ctx), m, request); running {
		if file, err := s.clipRunning(ctx, m, number, want); !errors.Is(err, spool.ErrGone) {
			return file, err
		}
		if m, err = s.parts.Catalog.MatchByKey(ctx, m.Key); err != nil {
			return nil, err
		}
	}
	recording, err := view.Recording(m, int(request.GetNumber()))
	if err != nil {
		return nil, err
	}
	if want.Player != "" && want.Validate() == nil {
		if want.Player, err = s.playerIn(ctx, view.Match(m), recording, want, request.GetOnlyIfPlayed()); err != nil {
			return nil, err
		}
	}
	if want != (export.Options{Format: formatMVD}) {
		file, err := s.convert(ctx, m, recording, want)
		if request.GetOnlyIfPlayed() && errors.Is(err, export.ErrNotInView) {
			err = refuse(export.ErrAbsent, "%v", err)
		}
		return file, err
	}
	return s.openStored(ctx, m, recording)
}

// openStored returns a recording as it was stored.
func (s *Service) openStored(ctx context.Context, m *catalog.Match, r *catalog.Recording) (_ *download, err error) {
	leave := func() {}
	if c := callerOf(ctx); r.IsCompact() && c.yields() {
		if leave, err = s.limits.compactDownloads.enter(c, transfer); err != nil {
			return nil, err
		}
	}
	stored, err := s.files.Open(ctx, m, r)
	if err != nil {
		leave()
		return nil, err
	}
	return &download{countedFile{stored, sync.OnceFunc(leave)}, fileName(m, r.Number, ".mvd"), stored.Size(), r.SHA256}, nil
}

// countedFile has a place in a quota until it is closed.
type countedFile struct {
	io.ReadSeekCloser
	leave func()
}

func (f countedFile) Close() error {
	defer f.leave()
	return f.ReadSeekCloser.Close()
}

// originalName is to an original what [fileName] is to a recording.
func originalName(m *catalog.Match) string { return m.Key + "." + m.Original.Format }

// openOriginal returns the client's demo that a match was imported from.
func (s *Service) openOriginal(ctx context.Context, m *catalog.Match, r *mvdv1.DownloadRecordingRequest) (*download, error) {
	c := callerOf(ctx)
	switch {
	case r.GetPlayer() != "" || r.GetFrom() != nil || r.GetTo() != nil || r.GetGame() != 0 || r.GetPublic() || r.GetBaseq3():
		return nil, refuse(errInvalid, "the original is given as it is, with no player, game, clip or public copy")
	case c.view.Public:
		return nil, refuse(errDenied, "an original holds private text, so only referees, bots and admins may have it")
	case m.Original == nil:
		return nil, refuse(errNotFound, "match %q has no original, since it was not imported from a client's demo", m.ID)
	case c.link.number != wholeMatch && len(m.Recordings) > 1:
		return nil, refuse(errDenied, "the link is for one recording, and the original has them all: use the original's own link")
	}
	stored, err := s.files.OpenOriginal(ctx, m)
	if err != nil {
		return nil, err
	}
	return &download{stored, originalName(m), stored.Size(), m.Original.SHA256}, nil
}

func (a api) DownloadRecording(r *mvdv1.DownloadRecordingRequest, stream mvdv1.RecorderService_DownloadRecordingServer) error {
	ctx := stream.Context()
	m, err := a.findMatch(ctx, r.GetMatchId())
	if err != nil {
		return err
	}
	file, err := a.open(ctx, m, r)
	if err != nil {
		return err
	}
	defer file.Close()

	if r.GetOffset() > size(file.size) {
		return refuse(errInvalid, "offset %d is past the end of the file, which has %d bytes", r.GetOffset(), file.size)
	}
	offset, err := file.Seek(int64(r.GetOffset()), io.SeekStart)
	if err != nil {
		return err
	}
	piece := &mvdv1.DownloadRecordingResponse{FileName: file.name, SizeBytes: size(file.size), Sha256: file.sha256}
	for left := file.size - offset; ; piece = new(mvdv1.DownloadRecordingResponse) {
		piece.Data = make([]byte, min(left, downloadPiece))
		if _, err := io.ReadFull(a.sending(ctx, file), piece.GetData()); err != nil {
			return err
		}
		left -= int64(len(piece.GetData()))
		if err := within(stallTime, func() error { return stream.Send(piece) }); err != nil || left == 0 {
			return err
		}
	}
}

func (s *Service) serveDownload(w http.ResponseWriter, r *http.Request) error {
	number, err := recordingNumber(r)
	if err != nil {
		return err
	}
	m, err := s.findMatch(r.Context(), r.PathValue("match"))
	if err != nil {
		return err
	}
	return s.serveRecording(w, r, m, number)
}

func (s *Service) serveRecording(w http.ResponseWriter, r *http.Request, m *catalog.Match, number int) error {
	request, err := parseConversion(r.URL)
	if err != nil {
		return err
	}
	if c := callerOf(r.Context()); c.is == linkUsers && c.link.number == wholeMatch {
		request.Format = formatOriginal
	}
	request.Number = count(number)
	file, err := s.open(r.Context(), m, request)
	if err != nil {
		return err
	}
	defer file.Close()

	return s.sendFile(w, r, http.Header{
		"Content-Type":        {"application/octet-stream"},
		"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": file.name})},
		"Etag":                {strconv.Quote(file.sha256)},
	}, file)
}
