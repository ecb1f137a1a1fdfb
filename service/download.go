package service

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo/export"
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

// released returns a recording if the caller may have its file now. Number 0
// stands for the match's first.
func (s *Service) released(c *caller, m *catalog.Match, number int) (*catalog.Recording, error) {
	m = asOf(m, s.horizon(c))
	r := m.Recording(number)
	if number == 0 && len(m.Recordings) > 0 {
		r = &m.Recordings[0]
	}
	switch {
	case r != nil && r.Stored:
		return r, nil
	case m.State.Final() && r == nil && number != 0:
		return nil, refuse(errNotFound, "match %q has no recording %d", m.ID, number)
	case m.State.Final():
		return nil, refuse(errNotFound, "match %q is %s, and has no such file", m.ID, m.State)
	case s.delay(c) > 0:
		return nil, refuse(errNotYet, "this file of match %q is not stored yet, or not released: public copies are kept %v behind the play", m.ID, s.delay(c))
	}
	return nil, refuse(errNotYet, "match %q is still %s, and this file is not stored yet", m.ID, m.State)
}

// open returns the stored file or, if the request asks for more or the caller
// may not have that, a conversion of it.
func (s *Service) open(ctx context.Context, c *caller, m *catalog.Match, request *mvdv1.DownloadRecordingRequest) (*download, error) {
	want, err := conversionOf(request)
	if err != nil {
		return nil, err
	}
	want.Public = want.Public || !c.among(staff)
	recording, err := s.released(c, m, int(request.GetNumber()))
	if err != nil {
		return nil, err
	}
	if want != (export.Options{Format: formatMVD}) {
		return s.convert(ctx, m, recording, want)
	}
	stored, err := s.openStored(ctx, m, recording)
	if err != nil {
		return nil, err
	}
	return &download{stored, fileName(m, recording.Number, ".mvd"), stored.Size(), recording.SHA256}, nil
}

func (a api) DownloadRecording(r *mvdv1.DownloadRecordingRequest, stream mvdv1.RecorderService_DownloadRecordingServer) error {
	ctx := stream.Context()
	m, err := a.findMatch(ctx, r.GetMatchId())
	if err != nil {
		return err
	}
	file, err := a.open(ctx, callerOf(ctx), m, r)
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
	number, err := strconv.ParseUint(r.PathValue("number"), 10, 31)
	if err != nil {
		return refuse(errInvalid, "%q is not the number of a recording", r.PathValue("number"))
	}
	m, err := s.findMatch(r.Context(), r.PathValue("match"))
	if err != nil {
		return err
	}
	return s.serveRecording(w, r, callerOf(r.Context()), m, int(number))
}

func (s *Service) serveRecording(w http.ResponseWriter, r *http.Request, c *caller, m *catalog.Match, number int) error {
	request, err := parseConversion(r.URL)
	if err != nil {
		return err
	}
	request.Number = count(number)
	file, err := s.open(r.Context(), c, m, request)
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
