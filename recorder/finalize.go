package recorder

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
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

func (r *Recorder) storeMatch(ctx context.Context, m *catalog.Match) (err error) {
	for _, recording := range slices.Clone(m.Recordings) {
		if !recording.Stored && !recording.Open && !unwanted(m) {
			if m, err = r.storeRecording(ctx, m, recording); err != nil {
				return err
			}
		}
	}
	waiting := func(recording catalog.Recording) bool { return !recording.Stored }
	if !m.Progress.Sealed || m.Progress.Written == m.Revision || !unwanted(m) && slices.ContainsFunc(m.Recordings, waiting) {
		return nil
	}
	if !m.State.Final() {
		if m, err = r.dropIfDeserted(ctx, m); err != nil {
			return err
		}
		if err := r.removeLeftovers(ctx, m); err != nil {
			return err
		}
	}
	return r.storeManifest(ctx, m)
}

// storeRecording puts a recording in the store, and only then takes it out of the spool.
func (r *Recorder) storeRecording(ctx context.Context, m *catalog.Match, recording catalog.Recording) (*catalog.Match, error) {
	number := recording.Number
	err := r.publishFile(ctx, m, &recording)
	lost := errors.Is(err, errNoFrames)
	if err != nil && !lost {
		return m, err
	}
	stored, err := r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *catalog.Match) error {
		switch listed := m.Recording(number); {
		case listed == nil || listed.Stored:
			return nil // another node was quicker
		case lost:
			r.logger.Error("nothing of a recording could be read back", "match", m.ID, "server", m.ServerID, "recording", number)
			m.Recordings = slices.DeleteFunc(m.Recordings, func(other catalog.Recording) bool { return other.Number == number })
			markLost(m, number)
		default:
			*listed = recording
		}
		m.LastError = ""
		return tx.Save(ctx, m)
	})
	if err != nil {
		return m, err
	}
	return stored, r.spool.Remove(ctx, spool.Key{Match: m.Key, Number: number})
}

func markLost(m *catalog.Match, number int) {
	m.SetLabel(catalog.LabelLostRecordings, strings.TrimSpace(m.Labels[catalog.LabelLostRecordings]+" "+strconv.Itoa(number)))
}

func unwanted(m *catalog.Match) bool {
	return m.EndReason == catalog.EndDiscarded || m.EndReason == catalog.EndTooFewHumans
}

// dropIfDeserted marks an automatic match in which too few people played.
func (r *Recorder) dropIfDeserted(ctx context.Context, m *catalog.Match) (*catalog.Match, error) {
	if m.Origin != catalog.OriginAutomatic || m.Progress.Late || unwanted(m) || countHumans(m) >= r.config.MinHumans {
		return m, nil
	}
	return r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *catalog.Match) error {
		if m.Hold || m.State.Final() {
			return nil
		}
		m.EndReason = catalog.EndTooFewHumans
		return tx.Save(ctx, m)
	})
}

// countHumans goes by name, so that someone who reconnects counts once, and by
// slot, so that two with the same name do not.
func countHumans(m *catalog.Match) int {
	names, slots := map[string]bool{}, map[int]bool{}
	for _, recording := range m.Recordings {
		for _, p := range recording.Players {
			if !p.Bot && (p.Team != int(demo.TeamSpectator) || p.Score != 0) {
				names[p.Name], slots[p.Slot] = true, true
			}
		}
	}
	return max(len(names), len(slots))
}

// removeLeftovers clears the spool of a sealed match, and the store of an unwanted one.
func (r *Recorder) removeLeftovers(ctx context.Context, m *catalog.Match) error {
	for number := 1; number <= m.Progress.Numbered; number++ {
		if err := r.spool.Remove(ctx, spool.Key{Match: m.Key, Number: number}); err != nil {
			return err
		}
		if unwanted(m) {
			if err := r.store.Delete(ctx, m.FileKey(number)); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeManifest writes the match's current revision, which makes it final.
func (r *Recorder) storeManifest(ctx context.Context, m *catalog.Match) error {
	final := *m
	event := conclude(&final)
	manifest, err := final.Manifest()
	if err != nil {
		return err
	}
	err = storage.Ensure(ctx, r.store, final.ManifestKey(), bytes.NewReader(manifest), int64(len(manifest)))
	taken := errors.Is(err, storage.ErrExists)
	if err != nil && !taken {
		return err
	}
	_, err = r.catalog.Change(ctx, m, func(tx *catalog.Tx, m *catalog.Match) error {
		switch {
		case m.Revision != final.Revision:
			return nil // the job is queued again
		case taken:
			return revise(ctx, tx, m)
		}
		m.Progress.Written = m.Revision
		if m.State.Final() {
			if m.State != catalog.StateFailed {
				m.LastError = ""
			}
			return tx.Save(ctx, m)
		}
		conclude(m)
		r.logger.Info("match "+string(m.State), "match", m.ID, "server", m.ServerID, "reason", m.EndReason, "bytes", m.Size())
		return tx.Save(ctx, m, event)
	})
	return err
}

// conclude gives a sealed match its final state, and returns the event for it.
func conclude(m *catalog.Match) catalog.EventType {
	if m.State.Final() {
		return catalog.EventUpdated
	}
	m.LastError = ""
	switch {
	case len(m.Recordings) > 0 && !unwanted(m):
		m.State = catalog.StateStored
		return catalog.EventStored
	case m.Labels[catalog.LabelLostRecordings] != "" && !unwanted(m):
		m.State, m.LastError = catalog.StateFailed, errNoFrames.Error()
		return catalog.EventFailed
	}
	m.State, m.Recordings = catalog.StateCancelled, nil
	return catalog.EventCancelled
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
	return nil
}
