package mvdclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/q3mvd/mvd/clients/go/internal/dial"
	"github.com/q3mvd/mvd/internal/retry"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// ErrNotStored says that a match was cancelled or has failed.
var ErrNotStored = errors.New("the match was not stored")

// Matches visits every match that passes a filter, newest first, fetching pages
// as they are needed. An error is the last thing that it yields.
func (c *Client) Matches(ctx context.Context, filter *mvdv1.ListMatchesRequest) iter.Seq2[*mvdv1.Match, error] {
	return func(yield func(*mvdv1.Match, error) bool) {
		request := &mvdv1.ListMatchesRequest{}
		proto.Merge(request, filter)
		for {
			page, err := c.ListMatches(ctx, request)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, match := range page.GetMatches() {
				if !yield(match, nil) {
					return
				}
			}
			if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
				return
			}
		}
	}
}

// Watch visits events as they happen, until ctx ends. The first has only a
// cursor. From then on it rides out outages, and misses and repeats nothing.
// An error is the last thing that it yields.
func (c *Client) Watch(ctx context.Context, from *mvdv1.WatchMatchesRequest) iter.Seq2[*mvdv1.WatchMatchesResponse, error] {
	return func(yield func(*mvdv1.WatchMatchesResponse, error) bool) {
		request := &mvdv1.WatchMatchesRequest{}
		proto.Merge(request, from)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		begun := false
		for failures := 0; ; failures++ {
			stream, err := c.WatchMatches(ctx, request)
			for err == nil {
				var event *mvdv1.WatchMatchesResponse
				if event, err = stream.Recv(); err != nil {
					break
				}
				request.Cursor = event.GetCursor()
				if begun && event.GetEvent() == mvdv1.MatchEvent_MATCH_EVENT_UNSPECIFIED {
					continue
				}
				if begun, failures = true, 0; !yield(event, nil) {
					return
				}
			}
			if begun && (dial.Transient(err) || errors.Is(err, io.EOF)) {
				err = retry.Sleep(ctx, dial.Backoff.After(failures))
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// WaitStored returns a match once its files can be downloaded, and rides out
// outages until ctx ends. A match that ends in any other way is returned with
// [ErrNotStored]. A game server's token may wait for that server's matches.
func (c *Client) WaitStored(ctx context.Context, matchID string) (*mvdv1.Match, error) {
	const callLimit = 10 * time.Second
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		callCtx, cancel := context.WithTimeout(ctx, callLimit)
		reply, err := c.GetMatch(callCtx, &mvdv1.GetMatchRequest{MatchId: matchID})
		cancel()
		switch match := reply.GetMatch(); {
		case err != nil && !dial.Transient(err) && status.Code(err) != codes.DeadlineExceeded:
			return nil, err
		case match.GetState() == mvdv1.MatchState_MATCH_STATE_STORED:
			return match, nil
		case match.GetState() > mvdv1.MatchState_MATCH_STATE_STORED && len(match.GetContinuedBy()) > 0:
			return match, fmt.Errorf("%w: its frames came later, and are in %q", ErrNotStored, match.GetContinuedBy())
		case match.GetState() == mvdv1.MatchState_MATCH_STATE_CANCELLED:
			return match, fmt.Errorf("%w: it was cancelled (%v)", ErrNotStored, match.GetEndReason())
		case match.GetState() == mvdv1.MatchState_MATCH_STATE_FAILED:
			return match, fmt.Errorf("%w: %s", ErrNotStored, match.GetLastError())
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}
