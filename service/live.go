package service

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/q3mvd/mvd/internal/live"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// joinLive finds the caller a place in the feed that it may have.
func (s *Service) joinLive(ctx context.Context, matchID string, public bool) (*live.Viewer, error) {
	c := callerOf(ctx)
	if public {
		c = &caller{is: readers}
	}
	m, err := s.findMatch(ctx, matchID)
	if err != nil {
		return nil, err
	}
	if asOf(m, s.horizon(c)).Ended() {
		return nil, refuse(errOver, "match %q is over: its recordings have what was played", m.ID)
	}
	return s.live.Join(m.Key, live.Audience{Delay: s.delay(c), Public: !c.among(staff)})
}

func (a api) FollowMatch(r *mvdv1.FollowMatchRequest, stream mvdv1.RecorderService_FollowMatchServer) error {
	viewer, err := a.joinLive(stream.Context(), r.GetMatchId(), r.GetPublic())
	if err != nil {
		return err
	}
	defer viewer.Leave()
	send := func(b *live.Batch) error {
		if r.GetOmitFrames() {
			return stream.Send(b.Brief)
		}
		return stream.Send(b.Full)
	}
	// Nothing but returning frees a Send that waits for its peer.
	ended := make(chan error, 1)
	go func() { ended <- recovered(func() error { return viewer.Watch(stream.Context(), send) }) }()
	select {
	case err := <-ended:
		return err
	case <-viewer.Dropped():
		return live.ErrSlow
	}
}

// serveLive sends the page a line for each batch, and one that marks the end of the match.
func (s *Service) serveLive(w http.ResponseWriter, r *http.Request) error {
	public, err := parsePublic(r.URL)
	if err != nil {
		return err
	}
	viewer, err := s.joinLive(r.Context(), r.PathValue("match"), public)
	if err != nil {
		return err
	}
	defer viewer.Leave()
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the lines back
	err = viewer.Watch(r.Context(), func(b *live.Batch) error {
		if _, err := w.Write(b.Scene); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(map[string]bool{"ended": true})
}
