package service

import (
	"context"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/internal/live"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// joinLive gives the caller a place in a match's feed: its own, or if it asks, the public's.
func (s *Service) joinLive(ctx context.Context, matchID string, public bool, format *live.Format) (*live.Viewer, error) {
	view := callerOf(ctx).view
	if public {
		view = s.policy.Public(callerOf(ctx).grant)
	}
	m, err := s.findMatch(ctx, matchID)
	if err != nil {
		return nil, err
	}
	if err := view.CheckLive(m); err != nil {
		return nil, err
	}
	return s.live.Join(m.Key, view, format)
}

func (a api) FollowMatch(r *mvdv1.FollowMatchRequest, stream mvdv1.RecorderService_FollowMatchServer) error {
	format := withFrames
	if r.GetOmitFrames() {
		format = withoutFrames
	}
	viewer, err := a.joinLive(stream.Context(), r.GetMatchId(), r.GetPublic(), format)
	if err != nil {
		return err
	}
	defer viewer.Leave()
	// A Send that waits for its peer ends only when this handler returns.
	ended, empty := make(chan error, 1), &mvdv1.FollowMatchResponse{Delay: durationpb.New(viewer.Delay())}
	go func() {
		ended <- recovered(func() error { return live.Watch(stream.Context(), viewer, empty, stream.Send) })
	}()
	select {
	case err := <-ended:
		return err
	case <-viewer.Dropped():
		return live.ErrSlow
	}
}
