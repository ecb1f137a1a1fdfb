package live

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/stats"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/spool"
)

const (
	// scorerPause is the time between two looks at a recording.
	scorerPause = time.Second
	// settleTime is how long after a game's end a mod may still set its last point or report its figures.
	settleTime = 2 * time.Second
)

// Scorer notices when a game ends in a recording that this node writes, and emits [catalog.EventGame]. It reads
// the spool as a viewer does, so the recorder neither knows of it nor waits for it. It can emit a game twice,
// and misses one if its match ends first.
type Scorer struct {
	Catalog *catalog.Catalog
	Spool   *spool.Spool
	Log     *slog.Logger
}

// Run follows recordings until ctx ends.
func (s Scorer) Run(ctx context.Context) error {
	var followers sync.WaitGroup
	defer followers.Wait()
	var followed sync.Map
	for retry.Sleep(ctx, scorerPause) == nil {
		for _, key := range s.Spool.Writing() {
			if _, known := followed.LoadOrStore(key, true); known {
				continue
			}
			followers.Go(func() {
				defer func() {
					if cause := recover(); cause != nil { // it stays marked, so that it is not tried again
						s.Log.Error("cannot follow a recording's games", "recording", key.String(), "cause", cause)
					}
				}()
				if err := s.follow(ctx, key); err != nil {
					s.Log.Debug("cannot follow a recording's games yet", "recording", key.String(), "error", err)
					_ = retry.Sleep(ctx, storePause) // if ctx ends, so does Run
				}
				followed.Delete(key)
			})
		}
	}
	return nil
}

// follow reads a recording from its beginning to its end.
func (s Scorer) follow(ctx context.Context, key spool.Key) (err error) {
	open := s.Spool.Follow
	if s.Spool.Mirrored() { // or each look would be a request to the store
		open = s.Spool.FollowClosely
	}
	r := &gameReader{spoolReader: new(spoolReader)}
	if r.Follower, err = open(ctx, key, time.Time{}); err != nil {
		return err
	}
	var told int
	var due time.Time
	if key.Number > 1 { // one event more tells of a game that was missed in the recording before
		told = -1
	}
	for {
		soFar, err := r.catchUp()
		going := errors.Is(err, spool.ErrCaughtUp)
		switch finished := finishedGames(soFar); {
		case finished == told:
		case going && due.IsZero():
			due = time.Now().Add(settleTime)
		case !going || time.Now().After(due):
			if err := s.emit(ctx, key, soFar); err != nil {
				return err
			}
			told, due = finished, time.Time{}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if !going {
			return err
		}
		if err := retry.Sleep(ctx, scorerPause); err != nil {
			return err
		}
	}
}

func finishedGames(soFar *stats.Stats) int {
	return len(slices.DeleteFunc(slices.Clone(soFar.Games), func(g stats.Game) bool { return !g.Ended }))
}

func (s Scorer) emit(ctx context.Context, key spool.Key, soFar *stats.Stats) error {
	m, err := s.Catalog.MatchByKey(ctx, key.Match)
	if err != nil {
		return err
	}
	_, err = s.Catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		if !m.State.Final() && !m.Unwanted() {
			tx.Emit(catalog.EventGame, m.WithGames(key.Number, soFar))
		}
		return nil
	})
	return err
}

// gameReader gives a recording's frames to a collector.
type gameReader struct {
	*spoolReader
	frame     demo.Frame
	collector *stats.Collector // nil before the first frame
}

// catchUp reads until there is an error, and returns it with the games up to there.
func (r *gameReader) catchUp() (*stats.Stats, error) {
	for {
		switch err := r.Next(&r.frame); {
		case err != nil && r.collector == nil:
			return new(stats.Stats), err
		case err != nil:
			return r.collector.Stats(), err
		case r.collector == nil:
			header := r.Header()
			header.Configstrings = r.Configstrings()
			r.collector = stats.NewResultCollector(header)
		}
		r.collector.Add(&r.frame)
	}
}
