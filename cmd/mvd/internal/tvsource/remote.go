package tvsource

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// retryPause follows a call that failed for now.
const retryPause = time.Second

// Remote is the library of one match on a service.
//
// A bot's token gets a match's maps and files with no delay, even where it asks for the public's. So
// how far the match has come is taken only from FollowMatch, which does keep such a caller behind.
type Remote struct {
	client *mvdclient.Client
	match  library.Match

	mu      sync.Mutex
	reached int  // the number of the recording that is being played, or 0
	over    bool // all of the match has been
}

// NewRemote looks the match up. Unless full is set, it shows only what a reader sees.
func NewRemote(ctx context.Context, client *mvdclient.Client, id string, full bool) (*Remote, error) {
	_, err := client.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: id})
	return &Remote{client: client, match: library.Match{ID: id, Key: id, View: library.View{Public: !full}}}, err
}

// isPassing reports whether an error of the service may be gone at the next try.
func isPassing(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.ResourceExhausted || code == codes.DeadlineExceeded
}

// isOver reports whether FollowMatch has ended, or was refused, because the match is over.
func isOver(err error) bool {
	return errors.Is(err, io.EOF) || status.Code(err) == codes.FailedPrecondition
}

// Run follows the match until it is over, and rides out outages. It returns an error if the service refuses for good.
func (r *Remote) Run(ctx context.Context) error {
	for {
		stream, err := r.client.FollowMatch(ctx, &mvdv1.FollowMatchRequest{MatchId: r.match.ID, Public: r.match.View.Public, OmitFrames: true})
		for err == nil {
			var batch *mvdv1.FollowMatchResponse
			batch, err = stream.Recv()
			r.note(int(batch.GetRecording()), isOver(err))
		}
		if isOver(err) || ctx.Err() != nil {
			return nil
		}
		if !isPassing(err) {
			return err
		}
		_ = retry.Sleep(ctx, retryPause) // the next call ends too if ctx has
	}
}

func (r *Remote) note(recording int, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over = over; recording != 0 {
		r.reached = recording
	}
}

func (r *Remote) progress() (reached int, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reached, r.over
}

// Admit implements [library.Library].
func (r *Remote) Admit(context.Context, string) (library.Pass, error) { return only{r, r.match}, nil }

// Refresh implements [library.Library].
func (r *Remote) Refresh(ctx context.Context, m library.Match) (library.Match, error) {
	reached, over := r.progress()
	reply, err := r.client.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: m.ID})
	switch state := reply.GetMatch().GetState(); {
	case status.Code(err) == codes.NotFound || state == mvdv1.MatchState_MATCH_STATE_CANCELLED:
		return m, library.ErrGone
	case isPassing(err) || err == nil && reached == 0 && !over:
		return m, library.ErrNotYet
	case err != nil:
		return m, errors.New("the service refuses this relay")
	}
	m.Live, m.Maps = !over, nil
	for _, recording := range reply.GetMatch().GetRecordings() {
		m.Maps = append(m.Maps, library.Map{Number: int(recording.GetNumber()), Name: recording.GetMap()})
		if int(recording.GetNumber()) == reached && !over {
			break
		}
	}
	return m, nil
}

// Open implements [library.Library]. The recording that is being played begins at this moment, since the service sends no earlier frames of it.
func (r *Remote) Open(ctx context.Context, m library.Match, number int) (library.Recording, error) {
	if reached, over := r.progress(); number == reached && !over {
		return follow(ctx, r.client, m, number), nil
	}
	file, err := demofile.Temporary(ctx, func(w io.Writer) error {
		_, err := r.client.Download(ctx, &mvdv1.DownloadRecordingRequest{MatchId: m.ID, Number: uint32(number), Public: m.View.Public}, w)
		return err
	})
	if isPassing(err) || status.Code(err) == codes.FailedPrecondition {
		return nil, library.ErrNotYet
	} else if err != nil {
		return nil, err
	}
	src, err := demo.NewSource(file, file.Size())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return library.Opened(src, file), nil
}
