package recorder

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/spool"
)

const orphanRetry = 5 * time.Second

// adoptOrphans goes through the spool once, for recordings that no log in the
// catalog will come back to. It tries until the store and the database answer.
func (r *Recorder) adoptOrphans(ctx context.Context) {
	repeat(ctx, orphanRetry, func() bool {
		keys, err := r.spool.Keys(ctx)
		numbers := map[string][]int{}
		for _, key := range keys {
			numbers[key.Match] = append(numbers[key.Match], key.Number)
		}
		for match := range numbers {
			slices.Sort(numbers[match])
			err = errors.Join(err, r.adopt(ctx, match, slices.Compact(numbers[match])))
		}
		if err != nil && ctx.Err() == nil {
			r.logger.Warn("cannot go through the spool yet", "error", err)
		}
		return err == nil
	})
}

func (r *Recorder) adopt(ctx context.Context, matchKey string, numbers []int) error {
	m, err := r.catalog.MatchByKey(ctx, matchKey)
	if errors.Is(err, catalog.ErrNotFound) {
		return r.restoreMatch(ctx, matchKey, numbers)
	} else if err != nil {
		return err
	}
	for _, number := range numbers {
		if listed := m.Recording(number); m.State.Final() || listed != nil && listed.Stored {
			err = errors.Join(err, r.spool.Dismiss(spool.Key{Match: matchKey, Number: number}))
		}
	}
	return err
}

// restoreMatch finishes a match that was being recorded when its catalog was lost.
func (r *Recorder) restoreMatch(ctx context.Context, matchKey string, numbers []int) error {
	var m *catalog.Match
	for _, number := range numbers {
		meta, err := r.closeOrphan(ctx, spool.Key{Match: matchKey, Number: number})
		if err != nil {
			return err
		}
		if meta == nil {
			continue
		}
		if m == nil {
			m = catalog.NewMatch(meta.MatchID, meta.ServerID, catalog.Origin(meta.Origin), meta.Labels, meta.Start)
		}
		m.AddRecording(catalog.Recording{Number: number, Map: text.UTF8(meta.Map), FPS: meta.FPS, StartTime: meta.Start})
	}
	if m == nil {
		return nil
	}
	// Its earlier recordings are in the store, where finalizing finds them.
	m.Key = matchKey
	for number := slices.Max(numbers); number > 0; number-- {
		if m.Recording(number) == nil {
			m.Recordings = slices.Insert(m.Recordings, 0, catalog.Recording{Number: number, StartTime: m.StartTime})
			m.Progress.Numbered = max(m.Progress.Numbered, number)
		}
	}
	r.logger.Warn("finishing a match that is in the spool but not in the catalog", "match", m.ID, "server", m.ServerID)
	err := r.catalog.Update(ctx, m.ServerID, func(tx *catalog.Tx) error {
		if err := tx.InsertFree(ctx, m); err != nil {
			return err
		}
		if err := lose(ctx, tx, m); err != nil {
			return err
		}
		return seal(ctx, tx, m.ServerID)
	})
	if errors.Is(err, catalog.ErrExists) {
		return nil // another node was quicker
	}
	return err
}

// closeOrphan ends a recording, and returns its first record if that can be read.
func (r *Recorder) closeOrphan(ctx context.Context, key spool.Key) (*spool.Meta, error) {
	writer, err := r.spool.Resume(ctx, key)
	if errors.Is(err, spool.ErrGone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer writer.Release()
	if err := writer.Close(ctx, spool.End{Gap: &demo.Gap{Cause: demo.GapServerLost}}); err != nil {
		return nil, err
	}
	packets, err := r.spool.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	defer packets.Close()
	if _, _, err := packets.Next(); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return packets.Meta(), nil
}
