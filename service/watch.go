package service

import (
	"context"
	"strconv"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const (
	watchBatch = 100
	// watchPulse is how often a quiet watch repeats its cursor, which keeps
	// proxies from closing it and lets the caller tell it from a dead one.
	watchPulse = 20 * time.Second
)

// WatchMatches reads events from the catalog at the caller's own pace, so a slow caller delays nobody and
// misses nothing.
func (a api) WatchMatches(r *mvdv1.WatchMatchesRequest, stream mvdv1.RecorderService_WatchMatchesServer) error {
	ctx := stream.Context()
	more, cancel := a.parts.Catalog.Signal(catalog.TopicEvent, "")
	defer cancel()
	var cursor int64
	err := a.turns.lookUp(ctx, func() (err error) {
		cursor, err = a.firstCursor(ctx, r.GetCursor())
		return err
	})
	if err != nil {
		return err
	}
	pulse := time.NewTicker(watchPulse)
	defer pulse.Stop()
	sendCursor := func() error { return stream.Send(&mvdv1.WatchMatchesResponse{Cursor: strconv.FormatInt(cursor, 10)}) }

	for err = sendCursor(); err == nil; {
		var wait <-chan time.Time
		if wait, err = a.sendEvents(stream, r.GetServerId(), &cursor); err != nil {
			break
		}
		news := more
		if wait != nil {
			news = nil // later events cannot go before the one that waits
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-pulse.C:
			err = sendCursor()
		case <-news:
		case <-wait:
		}
	}
	return err
}

// sendEvents sends a batch and moves the cursor. If it leaves events unsent, wait says when to go on.
func (a api) sendEvents(stream mvdv1.RecorderService_WatchMatchesServer, serverID string, cursor *int64) (wait <-chan time.Time, err error) {
	ctx := stream.Context()
	var batch []*mvdv1.WatchMatchesResponse
	err = a.turns.lookUp(ctx, func() (err error) {
		batch, wait, err = a.readEvents(ctx, serverID, cursor)
		return err
	})
	if reasonOf(err) == reasonProcessor { // an open watch loses nothing by being late
		return time.After(0), nil
	}
	for _, e := range batch {
		if err := stream.Send(e); err != nil {
			return nil, err
		}
	}
	return wait, err
}

func (a api) readEvents(ctx context.Context, serverID string, cursor *int64) (batch []*mvdv1.WatchMatchesResponse, wait <-chan time.Time, err error) {
	events, err := a.parts.Catalog.Events(ctx, *cursor, watchBatch)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range events {
		if early := callerOf(ctx).view.Wait(e.Time); early > 0 {
			return batch, time.After(early), nil
		}
		event := enumOf[mvdv1.MatchEvent](e.Type) // unspecified if it is only for webhooks
		if *cursor = e.Cursor; event != 0 && (serverID == "" || e.Match.ServerID == serverID) {
			batch = append(batch, &mvdv1.WatchMatchesResponse{
				Cursor: strconv.FormatInt(e.Cursor, 10), Event: event,
				Time: timestamp(e.Time), Match: a.view(ctx, a.withCompactMarks(ctx, &e.Match)),
			})
		}
	}
	if len(events) == watchBatch {
		wait = time.After(0)
	}
	return batch, wait, nil
}

func (a api) firstCursor(ctx context.Context, given string) (int64, error) {
	if given != "" {
		cursor, err := strconv.ParseInt(given, 10, 64)
		if err != nil {
			return 0, refuse(errInvalid, "cursor %.40q is not one that a watch gave", given)
		}
		return cursor, a.parts.Catalog.CheckCursor(ctx, cursor)
	}
	// A reader's watch begins at its delayed time, as its lists do. Otherwise it would miss the events in
	// between.
	if latest := callerOf(ctx).view.Latest(); !latest.IsZero() {
		return a.parts.Catalog.CursorAt(ctx, latest)
	}
	return a.parts.Catalog.LastCursor(ctx)
}
