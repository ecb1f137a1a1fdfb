package service

import (
	"errors"
	"io"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func (a api) ImportMatch(stream mvdv1.RecorderService_ImportMatchServer) error {
	ctx := stream.Context()
	first, err := receiveWithin[mvdv1.ImportMatchRequest](greetingTime, stream)
	if errors.Is(err, io.EOF) {
		return refuse(errInvalid, "no file was sent")
	} else if err != nil {
		return err
	}
	if err := a.checkImport(first); err != nil {
		return err
	}
	file, err := a.parts.Scratch.Create()
	if err != nil {
		return err
	}
	defer file.Close()

	total, err := receiveFile(file, first, stream)
	if err != nil {
		return err
	}
	m, created, err := a.parts.Archive.Import(ctx, first.GetFileName(), first.GetLabels(), io.NewSectionReader(file, 0, total))
	if err != nil {
		return err
	}
	return stream.SendAndClose(&mvdv1.ImportMatchResponse{Match: a.view(ctx, m), Created: created})
}

// checkImport refuses what the first message shows to be past a limit, before the rest is sent.
func (s *Service) checkImport(first *mvdv1.ImportMatchRequest) error {
	if first.GetSizeBytes() > maxImport {
		return refuse(errInvalid, "the file has %d bytes, and the limit is %d", first.GetSizeBytes(), int64(maxImport))
	}
	if err := catalog.CheckLabels(first.GetLabels()); err != nil {
		return err
	}
	return s.parts.Scratch.CheckRoom(int64(first.GetSizeBytes()))
}

// receiveFile writes the pieces of an import, and returns their size.
func receiveFile(w io.Writer, piece *mvdv1.ImportMatchRequest, stream mvdv1.RecorderService_ImportMatchServer) (total int64, err error) {
	for {
		if total += int64(len(piece.GetData())); total > maxImport {
			return 0, refuse(errInvalid, "the file is over the limit of %d bytes", int64(maxImport))
		}
		if _, err := w.Write(piece.GetData()); err != nil {
			return 0, err
		}
		if piece, err = receiveWithin[mvdv1.ImportMatchRequest](stallTime, stream); err != nil {
			return total, unless(err, io.EOF)
		}
	}
}
