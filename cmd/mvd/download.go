package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// transfer is one file to download.
type transfer struct {
	request *mvdv1.DownloadRecordingRequest
	title   string
	size    uint64 // or 0 for a conversion, whose size is not known
}

func (c *call) saveOriginal(ctx context.Context, match *mvdv1.Match, output string) error {
	request := &mvdv1.DownloadRecordingRequest{MatchId: match.GetMatchId(), Format: formatOriginal}
	t := transfer{request, match.GetMatchId(), match.GetOriginal().GetSizeBytes()}
	if output == "-" {
		return c.download(ctx, t, c.out)
	}
	path, err := c.saveFile(ctx, t, output, 0)
	if err != nil {
		return err
	}
	return c.result(&mvdv1.GetMatchResponse{Match: match}, []string{path})
}

// save downloads the recording that request names, or else each. With a player, it leaves out those in which the player did not play.
func (c *call) save(ctx context.Context, match *mvdv1.Match, request *mvdv1.DownloadRecordingRequest, output string) error {
	recordings := slices.DeleteFunc(slices.Clone(match.GetRecordings()), func(r *mvdv1.Recording) bool {
		return request.GetNumber() != 0 && r.GetNumber() != request.GetNumber()
	})
	clip := request.GetFrom() != nil || request.GetTo() != nil || request.GetGame() != 0
	switch {
	case len(recordings) == 0:
		return fmt.Errorf("match %q has no recording %d", match.GetMatchId(), request.GetNumber())
	case len(recordings) > 1 && (output == "-" || clip):
		return usagef("the match has %d recordings: choose one with --recording", len(recordings))
	}
	request.MatchId, request.OnlyIfPlayed = match.GetMatchId(), len(recordings) > 1 && request.GetPlayer() != ""
	var written [][]string
	for _, r := range recordings {
		request.Number = r.GetNumber()
		t := transfer{request: request, title: r.GetMap()}
		if format := request.GetFormat(); (format == "" || format == "mvd") && !request.GetPublic() && !clip {
			t.size = r.GetSizeBytes()
		}
		if output == "-" {
			return c.download(ctx, t, c.out)
		}
		path, err := c.saveFile(ctx, t, output, len(written))
		if status.Code(err) == codes.OutOfRange && request.GetOnlyIfPlayed() {
			c.notef("recording %d (%s) is left out: %v", r.GetNumber(), r.GetMap(), c.explain(err))
			continue
		} else if err != nil {
			return err
		}
		if n := len(r.GetGaps()); n > 0 {
			c.notef("%s has %d declared gaps", path, n)
		}
		written = append(written, []string{path})
	}
	if len(written) == 0 {
		return fmt.Errorf("no recording has a view of player %q", request.GetPlayer())
	}
	return c.result(&mvdv1.GetMatchResponse{Match: match}, written...)
}

// saveFile writes the i'th file of a download, and returns its path.
func (c *call) saveFile(ctx context.Context, t transfer, output string, i int) (string, error) {
	path := numbered(output, i)
	if isFolder(output) {
		name, err := c.suggestedName(ctx, t.request)
		if err == nil {
			err = os.MkdirAll(output, 0o750)
		}
		if err != nil {
			return "", err
		}
		path = filepath.Join(output, name)
	}
	return path, demofile.Write(path, func(w *os.File) error { return c.download(ctx, t, w) })
}

// suggestedName begins a download only for the name that comes first in it.
func (c *call) suggestedName(ctx context.Context, request *mvdv1.DownloadRecordingRequest) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.DownloadRecording(ctx, request)
	if err != nil {
		return "", err
	}
	first, err := stream.Recv()
	if name := first.GetFileName(); err == nil && (!filepath.IsLocal(name) || name != filepath.Base(name)) {
		err = fmt.Errorf("the service suggests the file name %q, which is not a plain one", name)
	}
	return first.GetFileName(), err
}

func (c *call) download(ctx context.Context, t transfer, w io.Writer) error {
	bar := c.progress(t.title, int64(t.size), true)
	defer bar.end()
	_, err := c.Download(ctx, t.request, io.MultiWriter(w, bar))
	return err
}
