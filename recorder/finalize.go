package recorder

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/storage"
)

const maxLastError = 1000

// finalize is the durable job that brings the store in line with a match. Each
// step can be repeated, and whatever changes the match queues the job again.
func (r *Recorder) finalize(ctx context.Context, job catalog.Job) (again time.Time, err error) {
	m, err := r.catalog.MatchByKey(ctx, job.Key)
	if errors.Is(err, catalog.ErrNotFound) {
		return again, r.purge(ctx, job.Key)
	} else if err != nil {
		return again, err
	}
	if err = r.storeMatch(ctx, m); err != nil && ctx.Err() == nil {
		r.noteError(ctx, m, err)
	}
	return again, err
}

func (r *Recorder) storeMatch(ctx context.Context, m *match.Match) (err error) {
	for _, recording := range slices.Clone(m.Recordings) {
		if !recording.Stored && !recording.Open && !m.Unwanted() {
			if m, err = r.storeRecording(ctx, m, recording); err != nil {
				return err
			}
		}
	}
	if needsManifest(m) {
		// A catalog that was restored must not write over what the store knows.
		if m, err = r.archive.CatchUp(ctx, m); err != nil {
			return err
		}
	}
	if needsManifest(m) {
		if m, err = r.storeManifest(ctx, m); err != nil {
			return err
		}
	}
	if !r.needsNote(m) {
		return r.spool.RemoveNote(ctx, m.Key)
	}
	return nil
}

// needsManifest reports whether a manifest is all that the store lacks of a sealed match.
func needsManifest(m *match.Match) bool {
	waiting := slices.ContainsFunc(m.Recordings, func(r match.Recording) bool { return !r.Stored })
	return m.Phase() >= match.PhaseSealed && m.Progress.Written != m.Revision && (m.Unwanted() || !waiting)
}

// storeRecording puts a recording in the store, and only then takes it out of the spool.
func (r *Recorder) storeRecording(ctx context.Context, m *match.Match, recording match.Recording) (*match.Match, error) {
	number := recording.Number
	damage, err := r.publishFile(ctx, m, &recording)
	lost := errors.Is(err, errNoFrames)
	if err != nil && !lost {
		return m, err
	}
	stored, err := r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		if listed := m.Recording(number); listed == nil || listed.Stored {
			damage = 0
			return nil // another node was quicker
		}
		if m.LastError = ""; lost {
			damage = 1
			m.MarkLost(number)
		} else {
			m.RemoveRecording(number)
			m.AddRecording(recording)
		}
		return tx.Save(ctx, m)
	})
	if err != nil {
		return m, err
	}
	for range damage {
		r.noteGap(m, demo.Gap{Cause: demo.GapDamaged})
	}
	if stored.Phase() < match.PhaseSealed { // this may be the spool's last trace of it
		r.writeNote(ctx, stored)
	}
	return stored, r.spool.Remove(ctx, spool.Key{Match: m.Key, Number: number})
}

// dropIfDeserted marks an automatic match in which too few people played.
func (r *Recorder) dropIfDeserted(ctx context.Context, m *match.Match) (*match.Match, error) {
	if m.Origin != match.OriginAutomatic || len(m.Parts) > 0 || len(m.Lost) > 0 || m.Unwanted() || m.Humans() >= r.config.MinHumans {
		return m, nil
	}
	return r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		if m.Hold {
			return nil
		}
		m.Drop(match.EndTooFewHumans)
		return tx.Save(ctx, m)
	})
}

// removeLeftovers clears the spool of a sealed match, and the store of an unwanted one.
func (r *Recorder) removeLeftovers(ctx context.Context, m *catalog.Match) error {
	for number := 1; number <= m.Progress.Numbered; number++ {
		if err := r.spool.Remove(ctx, spool.Key{Match: m.Key, Number: number}); err != nil {
			return err
		}
		if m.Unwanted() {
			if err := r.store.Delete(ctx, m.FileKey(number)); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeManifest writes the match's current revision, which makes it final.
func (r *Recorder) storeManifest(ctx context.Context, m *match.Match) (_ *match.Match, err error) {
	concluding := !m.State.Final()
	if concluding {
		if m, err = r.dropIfDeserted(ctx, m); err != nil {
			return nil, err
		}
		if err := r.removeLeftovers(ctx, m); err != nil {
			return nil, err
		}
	}
	final := *m
	if final.Conclude(); final.State != match.StateFailed {
		final.LastError = ""
	}
	manifest, err := final.Manifest()
	if err != nil {
		return nil, err
	}
	if err := storage.Ensure(ctx, r.store, final.ManifestKey(), bytes.NewReader(manifest), int64(len(manifest))); err != nil {
		return nil, err
	}
	m, err = r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		return tx.Apply(ctx, m, func(m *match.Match) {
			// If it has been edited meanwhile, the job runs again.
			if m.Progress.Written = max(m.Progress.Written, final.Revision); m.Revision == final.Revision {
				m.Conclude()
				m.LastError = final.LastError
			}
		})
	})
	if err == nil && concluding && m.State.Final() {
		r.logger.Info("match "+string(m.State), "match", m.ID, "server", m.ServerID, "reason", m.EndReason, "bytes", m.Size())
	}
	return m, err
}

// noteError shows on the match why the job is being retried.
func (r *Recorder) noteError(ctx context.Context, m *catalog.Match, cause error) {
	message := cause.Error()
	message = text.UTF8(message[:min(len(message), maxLastError)])
	r.logger.Warn("cannot store a match yet", "match", m.ID, "server", m.ServerID, "error", cause)
	_, _ = r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *catalog.Match) error { // the next try notes it again
		if m.State == catalog.StateFailed || m.LastError == message {
			return nil
		}
		m.LastError = message
		return tx.Save(ctx, m)
	})
}

// purge removes what the store holds of a deleted match. The manifests go first,
// so that a rebuild never finds a match without its files.
func (r *Recorder) purge(ctx context.Context, key string) error {
	for _, prefix := range []string{catalog.ManifestPrefix(key), catalog.Folder(key)} {
		for object, err := range r.store.List(ctx, prefix) {
			if err == nil {
				err = r.store.Delete(ctx, object.Key)
			}
			if err != nil {
				return err
			}
		}
	}
	return r.spool.RemoveNote(ctx, key)
}
