package recorder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/recorder/internal/cut"
	"github.com/q3mvd/mvd/recorder/internal/notes"
	"github.com/q3mvd/mvd/storage"
)

// A catalog that was lost, or restored from a backup, is behind the spool and the
// store. Before a node takes any stream, it brings the unfinished matches up to
// date from them. The matches then go on as after any restart.

const (
	recoveryRetry = 2 * time.Second
	// recoveryPatience is how long a call waits for recovery to end. It is shorter than the silence that makes
	// a client reconnect.
	recoveryPatience = 3 * time.Second
	recoveryWorkers  = 32
)

var errRecovering = fmt.Errorf("%w: the node has yet to go through its spool", ErrUnavailable)

func (r *Recorder) awaitRecovery(ctx context.Context) error {
	select {
	case <-r.recovered:
		return nil
	default:
	}
	select {
	case <-r.recovered:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(recoveryPatience):
		return errRecovering
	}
}

// recoverSpool tries until the spool and the database answer.
func (r *Recorder) recoverSpool(ctx context.Context) {
	retry.Repeat(ctx, recoveryRetry, func() bool {
		err := r.recoverOnce(ctx)
		if err == nil {
			close(r.recovered)
		} else if ctx.Err() == nil {
			r.logger.Warn("cannot go through the spool yet, so no stream is taken", "error", err)
		}
		return err == nil
	})
}

// orphan is a recording in the spool that the catalog does not know of.
type orphan struct {
	key spool.Key
	spool.Summary
	notes.Note
}

func (r *Recorder) recoverOnce(ctx context.Context) error {
	keys, err := r.spool.Keys(ctx)
	if err != nil {
		return err
	}
	seen := map[spool.Key]bool{}
	var orphans []*orphan
	for _, key := range keys {
		if seen[key] {
			continue
		}
		seen[key] = true
		if o, err := r.findOrphan(ctx, key); err != nil {
			return err
		} else if o != nil {
			orphans = append(orphans, o)
		}
	}
	slices.SortStableFunc(orphans, func(a, b *orphan) int { return a.Position.Wall.Compare(b.Position.Wall) })

	for _, o := range orphans {
		if err := r.restoreMatch(ctx, &o.Match); err != nil {
			return err
		}
		if err := r.restoreFromNote(ctx, o.Match.Key); err != nil { // it may be later than the recording's own
			return err
		}
	}
	if err := r.restoreNoted(ctx); err != nil {
		return err
	}
	serverIDs, err := r.catchUp(ctx, keys)
	if err != nil {
		return err
	}
	for _, o := range orphans {
		if err := r.adopt(ctx, o); err != nil {
			return err
		}
		serverIDs = append(serverIDs, o.Match.ServerID)
	}
	slices.Sort(serverIDs)
	for _, serverID := range slices.Compact(serverIDs) {
		if err := r.lapseAbandoned(ctx, serverID); err != nil {
			return err
		}
	}
	return nil
}

// findOrphan describes a recording in the spool. It returns nil if the catalog knows the recording, or if its
// match cannot be told.
func (r *Recorder) findOrphan(ctx context.Context, key spool.Key) (*orphan, error) {
	m, err := r.catalog.MatchByKey(ctx, key.Match)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
	case err != nil:
		return nil, err
	case m.State.Final() || m.Recording(key.Number) != nil && m.Recording(key.Number).Stored:
		return nil, r.spool.SetAside(key)
	case key.Number <= m.Progress.Numbered:
		return nil, nil
	}

	o := &orphan{key: key}
	o.Summary, err = r.spool.Summarize(ctx, key)
	switch {
	case errors.Is(err, spool.ErrGone):
		return nil, r.spool.SetAside(key)
	case errors.Is(err, storage.ErrUnavailable) || ctx.Err() != nil:
		return nil, cmp.Or(err, ctx.Err())
	case err != nil:
	case o.Meta == nil && m != nil:
		o.Match, o.Meta = *m, &spool.Meta{Start: o.Position.Wall}
	case o.Meta == nil:
		err = errors.New("its first record is damaged")
	case o.Meta.Catalog != nil:
		err = json.Unmarshal(o.Meta.Catalog, &o.Note)
	default: // the first release wrote no more than this
		o.Match = *match.New(o.Meta.MatchID, o.Meta.ServerID, match.Origin(o.Meta.Origin), o.Meta.Labels, o.Meta.Start)
		o.Match.Key = key.Match
	}
	if err != nil {
		r.metrics.gaps.Inc()
		r.logger.Error("the spool has a recording that the catalog lacks, and it cannot be read", "folder", key.String(), "error", err)
		return nil, nil
	}
	return o, nil
}

// restoreNoted restores the matches that are known only from a note, and removes the notes that are no longer
// needed.
func (r *Recorder) restoreNoted(ctx context.Context) error {
	keys, err := r.spool.NoteKeys(ctx)
	for _, key := range keys {
		switch m, err := r.catalog.MatchByKey(ctx, key); {
		case err == nil && r.notes.Needed(m):
		case err == nil:
			_ = r.spool.RemoveNote(ctx, key) // if this fails, the next start tries again
		case !errors.Is(err, catalog.ErrNotFound):
			return err
		default:
			if err := r.restoreFromNote(ctx, key); err != nil {
				return err
			}
		}
	}
	return err
}

func (r *Recorder) restoreFromNote(ctx context.Context, key string) error {
	data, err := r.spool.Note(ctx, key)
	if errors.Is(err, storage.ErrUnavailable) || data == nil && err == nil {
		return err
	}
	var n notes.Note
	if err := cmp.Or(err, json.Unmarshal(data, &n)); err != nil || n.Match.Key != key {
		r.logger.Error("the spool has a note on a match that the catalog lacks, and it cannot be read", "key", key, "error", err)
		return nil
	}
	return r.restoreMatch(ctx, &n.Match)
}

// restoreMatch adds a match to the catalog, unless that has just deleted it. If the catalog has it, it adds
// only what is missing from its scorebook.
func (r *Recorder) restoreMatch(ctx context.Context, m *match.Match) error {
	added := false
	err := r.catalog.Update(ctx, m.ServerID, func(tx *catalog.Tx) error {
		if deleting, err := tx.Deleting(ctx, m.Key); deleting || err != nil {
			return cmp.Or(err, catalog.ErrExists)
		}
		if known, err := tx.MatchByKey(ctx, m.Key); err == nil {
			return tx.Apply(ctx, known, func(known *match.Match) { known.Scorebook = known.Scorebook.With(m.Scorebook) })
		} else if !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		if err := tx.InsertFree(ctx, m); err != nil {
			return err
		}
		added = true
		return tx.Link(ctx, m)
	})
	if errors.Is(err, catalog.ErrExists) {
		return nil
	} else if err == nil && added {
		r.archive.WarnBehind("the spool has a match that it lacks", "match", m.ID, "server", m.ServerID)
	}
	return err
}

// catchUp updates each unfinished match from the store, and returns their servers. If the store is down,
// finalizing asks it again before it writes a manifest.
func (r *Recorder) catchUp(ctx context.Context, spooled []spool.Key) (serverIDs []string, err error) {
	matches, err := r.catalog.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	asking, askingCtx := errgroup.WithContext(ctx)
	asking.SetLimit(recoveryWorkers)
	for _, m := range matches {
		serverIDs = append(serverIDs, m.ServerID)
		asking.Go(func() error {
			ctx, cancel := context.WithTimeout(askingCtx, recoveryPatience)
			defer cancel()
			if _, err := r.archive.CatchUp(ctx, m); !errors.Is(err, catalog.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	if err := asking.Wait(); errors.Is(err, catalog.ErrUnavailable) {
		return nil, err
	} else if err != nil {
		r.logger.Warn("cannot compare the unfinished matches with the store yet", "error", err)
		return serverIDs, r.noteUnconfirmed(ctx, matches, spooled)
	}
	return serverIDs, nil
}

// noteUnconfirmed lists the unfinished matches of a restored backup that have no recording in the spool. Only
// the store knows whether they have ended, and which recording numbers they have used.
func (r *Recorder) noteUnconfirmed(ctx context.Context, unfinished []*match.Match, spooled []spool.Key) error {
	if taken, err := r.catalog.BackupTime(ctx); taken.IsZero() {
		return err
	}
	for _, m := range unfinished {
		if m.TakesRecordings() && !slices.ContainsFunc(spooled, func(key spool.Key) bool { return key.Match == m.Key }) {
			r.unconfirmed.Store(m.Key, m)
			r.logger.Warn("the backup has a match as running, so its server waits until the store answers", "match", m.ID, "server", m.ServerID)
		}
	}
	return nil
}

// confirm asks the store about a server's unconfirmed matches, before a stream can add to them.
func (r *Recorder) confirm(ctx context.Context, serverID string) error {
	for key, value := range r.unconfirmed.Range {
		if m := value.(*match.Match); m.ServerID == serverID {
			ctx, cancel := context.WithTimeout(ctx, recoveryPatience)
			_, err := r.archive.CatchUp(ctx, m)
			cancel()
			if err != nil && !errors.Is(err, catalog.ErrNotFound) {
				return fmt.Errorf("%w: its catalog was restored, and the store has yet to say whether match %q has ended: %w", ErrUnavailable, m.ID, err)
			}
			r.unconfirmed.Delete(key)
		}
	}
	return nil
}

// adopt lists a recording in its match, and puts its log back where it was.
func (r *Recorder) adopt(ctx context.Context, o *orphan) error {
	closed := o.Log == nil && o.End == nil
	if closed {
		if err := r.closeOrphan(ctx, o.key); err != nil {
			return err
		}
	}
	m, err := r.catalog.Change(ctx, &o.Match, func(tx *catalog.Tx, m *match.Match) error {
		if m.State.Final() || m.Recording(o.key.Number) != nil {
			return nil
		}
		recording := match.Recording{Number: o.key.Number, Map: text.UTF8(o.Meta.Map), FPS: o.Meta.FPS, StartTime: o.Meta.Start, Open: true}
		if err := tx.Apply(ctx, m, func(m *match.Match) { m.Record(recording) }); err != nil {
			return err
		}
		if o.End != nil && o.End.Left != "" {
			if err := endClaim(ctx, tx, m, cut.End{Reason: match.EndReason(o.End.Left), At: later(o.Position.Wall, m.StartTime)}); err != nil {
				return err
			}
		}
		if o.Log == nil {
			if err := endClaim(ctx, tx, m, cut.End{Reason: match.EndServerLost, At: match.Now(), Lapse: true}); err != nil {
				return err
			}
			return tx.CloseRecording(ctx, m, o.key.Number)
		}
		return restoreLog(ctx, tx, o.Log)
	})
	if errors.Is(err, catalog.ErrNotFound) {
		return nil
	} else if err == nil && closed {
		r.noteGap(m, demo.Gap{Cause: demo.GapServerLost})
	}
	return err
}

// restoreLog sets a log in the catalog back to the copy that was spooled when a recording began.
func restoreLog(ctx context.Context, tx *catalog.Tx, then *catalog.Log) error {
	known, err := logOf(ctx, tx, idOf(then))
	if err != nil {
		return err
	}
	if err := tx.ReleaseLog(ctx, known); err != nil {
		return err
	}
	then.Holder, then.Unlisted = known.Holder, nil
	return tx.PutLog(ctx, then)
}

// closeOrphan ends a recording that does not say which log wrote it.
func (r *Recorder) closeOrphan(ctx context.Context, key spool.Key) error {
	writer, err := r.spool.Resume(ctx, key)
	if err != nil {
		return err
	}
	defer writer.Release()
	return writer.Close(ctx, spool.End{Gap: &demo.Gap{Cause: demo.GapServerLost}})
}

// lapseAbandoned ends the matches that the game server started, and that none of its logs is in any more.
func (r *Recorder) lapseAbandoned(ctx context.Context, serverID string) error {
	return r.catalog.Update(ctx, serverID, func(tx *catalog.Tx) error {
		logs, err := tx.OpenLogs(ctx, serverID)
		if err != nil {
			return err
		}
		matches, err := tx.OpenMatches(ctx, serverID)
		if err != nil {
			return err
		}
		for _, m := range matches {
			if m.Origin == match.OriginBot || m.Ended() || slices.ContainsFunc(logs, func(l *catalog.Log) bool { return m.SharesClaim(l.MatchKey) }) {
				continue
			}
			if err := endClaim(ctx, tx, m, cut.End{Reason: match.EndServerLost, At: match.Now(), Lapse: true}); err != nil {
				return err
			}
		}
		return tx.Seal(ctx, serverID)
	})
}
