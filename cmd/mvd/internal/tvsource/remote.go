package tvsource

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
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
//
// Once a match is deleted, a rematch can take its id. The library then has that one, under another key.
type Remote struct {
	client *mvdclient.Client
	match  library.Match // has no key, and stands for whichever match has the id

	progress atomic.Pointer[progress]
}

// progress says how far one match has come.
type progress struct {
	key     string
	reached int  // the number of the recording that is being played, or 0
	over    bool // all of the match has been
}

func keyOf(m *mvdv1.Match) string { return m.GetStartTime().AsTime().String() }

// NewRemote looks the match up. Unless full is set, it shows only what a reader sees.
func NewRemote(ctx context.Context, client *mvdclient.Client, id string, full bool) (*Remote, error) {
	_, err := client.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: id})
	r := &Remote{client: client, match: library.Match{ID: id, View: library.View{Public: !full}}}
	r.progress.Store(new(progress))
	return r, err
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

// Run notes how far the match has come until ctx ends, and rides out outages. It returns an error if the service refuses for good.
func (r *Remote) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		err := r.track(ctx)
		if err != nil && ctx.Err() == nil && !isOver(err) && !isPassing(err) && status.Code(err) != codes.NotFound {
			return err
		}
		_ = retry.Sleep(ctx, retryPause) // it fails only once ctx has ended
	}
	return nil
}

// track follows the match that now has the id, unless that is known to be over.
func (r *Remote) track(ctx context.Context) error {
	reply, err := r.client.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: r.match.ID})
	if err != nil {
		return err
	}
	p := *r.progress.Load()
	if key := keyOf(reply.GetMatch()); key != p.key {
		p = progress{key: key}
	}
	if p.over {
		return nil
	}
	stream, err := r.client.FollowMatch(ctx, &mvdv1.FollowMatchRequest{MatchId: r.match.ID, Public: r.match.View.Public, OmitFrames: true})
	for err == nil {
		var batch *mvdv1.FollowMatchResponse
		batch, err = stream.Recv()
		p.reached, p.over = cmp.Or(int(batch.GetRecording()), p.reached), isOver(err)
		r.progress.Store(new(p))
	}
	return err
}

// Admit implements [library.Library].
func (r *Remote) Admit(context.Context, string) (library.Pass, error) { return only{r, r.match}, nil }

// Refresh implements [library.Library].
func (r *Remote) Refresh(ctx context.Context, m library.Match) (library.Match, error) {
	p := r.progress.Load()
	reply, err := r.client.GetMatch(ctx, &mvdv1.GetMatchRequest{MatchId: m.ID})
	found := reply.GetMatch()
	switch {
	case status.Code(err) == codes.NotFound || found.GetState() == mvdv1.MatchState_MATCH_STATE_CANCELLED:
		return m, library.ErrGone
	case isPassing(err):
		return m, library.ErrNotYet
	case err != nil:
		return m, errors.New("the service refuses this relay")
	case m.Key != "" && m.Key != keyOf(found):
		return m, library.ErrGone
	case p.key != keyOf(found):
		return m, library.ErrNotYet
	}
	m.Key, m.Live, m.Maps = p.key, !p.over, nil
	for _, recording := range found.GetRecordings() {
		m.Maps = append(m.Maps, library.Map{Number: int(recording.GetNumber()), Name: recording.GetMap()})
		if int(recording.GetNumber()) == p.reached && !p.over {
			return m, nil
		}
	}
	if !p.over {
		return m, library.ErrNotYet
	}
	return m, nil
}

// Open implements [library.Library]. The recording that is being played begins at this moment, since the service sends no earlier frames of it.
func (r *Remote) Open(ctx context.Context, m library.Match, number int) (library.Recording, error) {
	if p := r.progress.Load(); number == p.reached && !p.over {
		return follow(ctx, r.client, m, number), nil
	}
	file, err := demofile.Temporary(ctx, func(w io.Writer) error {
		_, err := r.client.Download(ctx, &mvdv1.DownloadRecordingRequest{MatchId: m.ID, Number: uint32(number), Public: m.View.Public}, w)
		if err == nil {
			_, err = r.Refresh(ctx, m) // the file may be a rematch's
		}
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
