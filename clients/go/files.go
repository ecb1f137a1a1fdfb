package mvdclient

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// ErrDamaged says that a download does not have the size or hash that the service announced.
var ErrDamaged = errors.New("the download is damaged")

const (
	resumeLimit = 30 * time.Second
	uploadPiece = 256 << 10
)

// Download writes a recording, or a conversion of it, to w. It returns the file
// name that the service suggests. After an error, discard what was written.
//
// It is resumed after a break of up to 30 s, and checked against its
// size and SHA-256; with an offset, only against its size.
func (c *Client) Download(ctx context.Context, request *mvdv1.DownloadRecordingRequest, w io.Writer) (fileName string, err error) {
	d := download{request: &mvdv1.DownloadRecordingRequest{}, w: w, hash: sha256.New()}
	proto.Merge(d.request, request)
	for failures := 0; ; failures++ {
		if err = d.receive(ctx, c); err == nil {
			break
		}
		if d.first == nil || !dial.Transient(err) || time.Since(d.progressed) > resumeLimit {
			return "", err
		}
		if err := retry.Sleep(ctx, dial.Backoff.After(failures)); err != nil {
			return "", err
		}
	}
	want, got := d.first.GetSha256(), hex.EncodeToString(d.hash.Sum(nil))
	switch {
	case d.request.GetOffset() != d.first.GetSizeBytes():
		return "", fmt.Errorf("%w: it has %d bytes of %d", ErrDamaged, d.request.GetOffset(), d.first.GetSizeBytes())
	case request.GetOffset() == 0 && got != want:
		return "", fmt.Errorf("%w: its SHA-256 is %s, not %s", ErrDamaged, got, want)
	}
	return d.first.GetFileName(), nil
}

type download struct {
	request    *mvdv1.DownloadRecordingRequest // its offset follows the data
	first      *mvdv1.DownloadRecordingResponse
	w          io.Writer
	hash       hash.Hash
	progressed time.Time
}

// receive makes one call, for whatever is still missing.
func (d *download) receive(ctx context.Context, c *Client) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.DownloadRecording(ctx, d.request)
	if err != nil {
		return err
	}
	for {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if d.first == nil || len(piece.GetData()) > 0 {
			d.progressed = time.Now()
		}
		if d.first == nil {
			d.first = piece
		}
		if _, err := io.MultiWriter(d.w, d.hash).Write(piece.GetData()); err != nil {
			return err
		}
		d.request.Offset += uint64(len(piece.GetData()))
	}
}

// Import stores the .mvd file in r as a match, whose id is made from fileName.
// Importing the same file again returns the same match. If r can seek, as a file
// can, the service learns its size first, and refuses at once one that is too large.
func (c *Client) Import(ctx context.Context, fileName string, labels map[string]string, r io.Reader) (*mvdv1.ImportMatchResponse, error) {
	size, err := sizeLeft(r)
	if err != nil {
		return nil, err
	}
	// Cancelling is what keeps the service from taking half a file for a whole one.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.ImportMatch(ctx)
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, uploadPiece)
	piece := &mvdv1.ImportMatchRequest{FileName: fileName, Labels: labels, SizeBytes: size}
	for ; ; piece = new(mvdv1.ImportMatchRequest) {
		n, readErr := r.Read(buffer)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return nil, readErr
		}
		piece.Data = buffer[:n]
		// io.EOF means that the service has answered already.
		switch err := stream.Send(piece); {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case err != nil || readErr != nil:
			return stream.CloseAndRecv()
		}
	}
}

// sizeLeft returns how many bytes r has yet to give, or 0 if it cannot tell.
func sizeLeft(r io.Reader) (uint64, error) {
	file, ok := r.(io.Seeker)
	if !ok {
		return 0, nil
	}
	here, hereErr := file.Seek(0, io.SeekCurrent)
	end, endErr := file.Seek(0, io.SeekEnd)
	if hereErr != nil || endErr != nil {
		return 0, nil // a pipe has the method too
	}
	_, err := file.Seek(here, io.SeekStart)
	return uint64(max(end-here, 0)), err
}
