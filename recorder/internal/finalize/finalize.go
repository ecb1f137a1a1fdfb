// Package finalize moves what a match has recorded from the spool into the store, and writes its manifests.
package finalize

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/internal/spool"
	"github.com/q3mvd/mvd/recorder/internal/notes"
	"github.com/q3mvd/mvd/storage"
)

const maxLastError = 1000

// Finalizer stores the matches of one archive.
type Finalizer struct {
	*archive.Archive
	Spool   *spool.Spool
	Notes   notes.Keeper
	Results *Results
	// Uploads bounds the files that are put together and stored at once.
	Uploads *semaphore.Weighted
	// MinHumans is how many people must have played for an automatic match to be kept.
	MinHumans int
	// OnGap is told of each loss that reading the spool reveals.
	OnGap func(*match.Match, demo.Gap)
}

// Do is the durable job that writes whatever the store still lacks of a match. Each step is safe to repeat,
// and every change to the match queues the job again.
func (f *Finalizer) Do(ctx context.Context, job catalog.Job) (again time.Time, err error) {
	m, err := f.Catalog.MatchByKey(ctx, job.Key)
	if errors.Is(err, catalog.ErrNotFound) {
		return again, f.purge(ctx, job.Key)
	} else if err != nil {
		return again, err
	}
	if err = f.storeMatch(ctx, m); err != nil && ctx.Err() == nil {
		f.noteError(ctx, m, err)
	}
	return again, err
}

func (f *Finalizer) storeMatch(ctx context.Context, m *match.Match) (err error) {
	for _, recording := range slices.Clone(m.Recordings) {
		if !recording.Stored && !recording.Open && !m.Unwanted() {
			if m, err = f.storeRecording(ctx, m, recording); err != nil {
				return err
			}
		}
	}
	if needsManifest(m) {
		// A restored catalog may be behind the store. Read the store's manifest before writing a new one.
		if m, err = f.CatchUp(ctx, m); err != nil {
			return err
		}
	}
	if needsManifest(m) {
		if m, err = f.storeManifest(ctx, m); err != nil {
			return err
		}
	}
	if !f.Notes.Needed(m) {
		return f.Spool.RemoveNote(ctx, m.Key)
	}
	return nil
}

// needsManifest reports whether a manifest is all that the store lacks of a sealed match.
func needsManifest(m *match.Match) bool {
	waiting := slices.ContainsFunc(m.Recordings, func(r match.Recording) bool { return !r.Stored })
	return m.Phase() >= match.PhaseSealed && m.Progress.Written != m.Revision && (m.Unwanted() || !waiting)
}

// storeRecording puts a recording in the store, and only then takes it out of the spool.
func (f *Finalizer) storeRecording(ctx context.Context, m *match.Match, recording match.Recording) (*match.Match, error) {
	number := recording.Number
	damage, err := f.publishFile(ctx, m, &recording)
	lost := errors.Is(err, errNoFrames)
	if err != nil && !lost {
		return m, err
	}
	stored, err := f.Catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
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
		f.OnGap(m, demo.Gap{Cause: demo.GapDamaged})
	}
	if stored.Phase() < match.PhaseSealed { // after the recording, the spool needs a note to remember the running match
		f.Notes.Write(ctx, stored)
	}
	return stored, f.Spool.Remove(ctx, spool.Key{Match: m.Key, Number: number})
}

// dropIfDeserted marks an automatic match as unwanted if too few people played.
func (f *Finalizer) dropIfDeserted(ctx context.Context, m *match.Match) (*match.Match, error) {
	if m.Origin != match.OriginAutomatic || len(m.Parts) > 0 || len(m.Lost) > 0 || m.Unwanted() || m.Humans() >= f.MinHumans {
		return m, nil
	}
	return f.Catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		if m.Hold {
			return nil
		}
		m.Drop(match.EndTooFewHumans)
		return tx.Save(ctx, m)
	})
}

// removeLeftovers removes a sealed match from the spool, and an unwanted one from the store too.
func (f *Finalizer) removeLeftovers(ctx context.Context, m *match.Match) error {
	for number := 1; number <= m.Progress.Numbered; number++ {
		if err := f.Spool.Remove(ctx, spool.Key{Match: m.Key, Number: number}); err != nil {
			return err
		}
		if m.Unwanted() {
			if err := f.Store.Delete(ctx, m.FileKey(number)); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeManifest writes the match's current revision, which makes it final.
func (f *Finalizer) storeManifest(ctx context.Context, m *match.Match) (_ *match.Match, err error) {
	concluding := !m.State.Final()
	if concluding {
		if m, err = f.dropIfDeserted(ctx, m); err != nil {
			return nil, err
		}
		if err := f.removeLeftovers(ctx, m); err != nil {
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
	if err := storage.Ensure(ctx, f.Store, final.ManifestKey(), bytes.NewReader(manifest), int64(len(manifest))); err != nil {
		return nil, err
	}
	m, err = f.Catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error {
		return tx.Apply(ctx, m, func(m *match.Match) {
			// If it has been edited meanwhile, the job runs again.
			if m.Progress.Written = max(m.Progress.Written, final.Revision); m.Revision == final.Revision {
				m.Conclude()
				m.LastError = final.LastError
			}
		})
	})
	if err == nil && concluding && m.State.Final() {
		f.Log.Info("match "+string(m.State), "match", m.ID, "server", m.ServerID, "reason", m.EndReason, "bytes", m.Size())
	}
	return m, err
}

// noteError shows on the match why the job is being retried.
func (f *Finalizer) noteError(ctx context.Context, m *match.Match, cause error) {
	message := cause.Error()
	message = text.UTF8(message[:min(len(message), maxLastError)])
	f.Log.Warn("cannot store a match yet", "match", m.ID, "server", m.ServerID, "error", cause)
	_, _ = f.Catalog.Change(ctx, m, func(tx *catalog.Tx, m *match.Match) error { // the next try notes it again
		if m.State == match.StateFailed || m.LastError == message {
			return nil
		}
		m.LastError = message
		return tx.Save(ctx, m)
	})
}

// purge removes a deleted match from the store. The manifests go first, so that a rebuild never finds a match
// without its files.
func (f *Finalizer) purge(ctx context.Context, key string) error {
	for _, prefix := range []string{match.ManifestPrefix(key), match.Folder(key)} {
		for object, err := range f.Store.List(ctx, prefix) {
			if err == nil {
				err = f.Store.Delete(ctx, object.Key)
			}
			if err != nil {
				return err
			}
		}
	}
	return f.Spool.RemoveNote(ctx, key)
}
