package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo/export"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func isZip(output string) bool {
	return strings.EqualFold(filepath.Ext(output), ".zip") && !isFolder(output)
}

// zipRequest checks get's arguments for an archive. file is what its flags say about each file.
func zipRequest(ids []string, filter *mvdv1.ListMatchesRequest, file *mvdv1.DownloadRecordingRequest, original bool) (*mvdv1.DownloadZipRequest, error) {
	_, badFormat := export.ParseFormat(file.GetFormat())
	switch {
	case file.GetNumber() != 0 || file.GetGame() != 0 || file.GetFrom() != nil || file.GetTo() != nil:
		return nil, usagef("a .zip holds whole matches, so it takes none of --recording, --game, --from and --to")
	case original && file.GetPublic():
		return nil, usagef("--original does not go with --public")
	case len(ids) > 0 && !isEmpty(filter):
		return nil, usagef("give matches' ids or filters, and not both")
	case len(ids) == 0 && isEmpty(filter) && (file.GetPlayer() == "" || strings.EqualFold(file.GetPlayer(), "all")):
		return nil, usagef("give matches' ids, or filters such as --label or --since")
	case badFormat != nil && file.GetFormat() != "":
		return nil, usagef("%w", badFormat)
	}
	return &mvdv1.DownloadZipRequest{
		MatchId: ids, ServerId: filter.GetServerId(), State: filter.GetState(), Map: filter.GetMap(), Label: filter.GetLabel(),
		Search: filter.GetSearch(), Since: filter.GetSince(), Until: filter.GetUntil(),
		Player: file.GetPlayer(), Format: file.GetFormat(), Baseq3: file.GetBaseq3(), Original: original,
	}, nil
}

func (c *call) saveZip(ctx context.Context, request *mvdv1.DownloadZipRequest, wait bool, output string) error {
	if wait && len(request.GetMatchId()) == 0 {
		return usagef("--wait needs matches' ids")
	}
	for _, id := range request.GetMatchId() {
		if err := c.awaitParts(ctx, id, wait); err != nil {
			return err
		}
	}
	var all mvdv1.DownloadZipResponse
	err := demofile.Write(output, func(w *os.File) (err error) {
		all.Notes, err = c.downloadZip(ctx, request, filepath.Base(output), w)
		return err
	})
	if err != nil {
		return err
	}
	for _, note := range all.GetNotes() {
		c.notef("%s", note)
	}
	return c.result(&all, []string{output})
}

// awaitParts waits for a match and its continuations, as get does for a single file.
func (c *call) awaitParts(ctx context.Context, id string, wait bool) error {
	match, err := c.find(ctx, id, wait, true)
	if later := match.GetContinuedBy(); len(later) > 0 {
		_, err = c.find(ctx, later[len(later)-1], wait, true)
	}
	if errors.Is(err, mvdclient.ErrNotStored) { // another part may be, and the service says if none is
		return nil
	}
	return err
}

func (c *call) downloadZip(ctx context.Context, request *mvdv1.DownloadZipRequest, title string, w io.Writer) (notes []string, err error) {
	bar := c.progress(title, 0, true)
	defer bar.end()
	stream, err := c.DownloadZip(ctx, request)
	if err != nil {
		return nil, err
	}
	for {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return notes, nil
		} else if err != nil {
			return nil, err
		}
		notes = append(notes, piece.GetNotes()...)
		if _, err := io.MultiWriter(w, bar).Write(piece.GetData()); err != nil {
			return nil, err
		}
	}
}
