package archive

import (
	"context"
	"errors"
	"slices"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
)

// RevokedTokens is the warning that follows a restore of the catalog.
const RevokedTokens = `tokens that were revoked since the backup work again: check "mvd token list"`

// WarnBehind logs a sign that the catalog is older than the spool or the store.
func (a *Archive) WarnBehind(sign string, attrs ...any) {
	a.Log.Warn("the catalog is behind: "+sign+". If it was restored, "+RevokedTokens, attrs...)
}

// CatchUp updates a match from its folder in the store, and returns it. That changes nothing unless the
// catalog has been restored from a backup.
func (a *Archive) CatchUp(ctx context.Context, m *match.Match) (*match.Match, error) {
	for f, err := range folders(ctx, a.Store, match.Folder(m.Key)) {
		if err != nil {
			return nil, err
		}
		if m, _, err = a.takeManifest(ctx, f, m); err != nil {
			return nil, err
		}
		return a.takeFiles(ctx, f, m)
	}
	return m, nil
}

// takeManifest merges the folder's latest manifest into a match that does not know of it.
func (a *Archive) takeManifest(ctx context.Context, f *folder, seen *match.Match) (m *match.Match, changed bool, err error) {
	if f.highest() <= seen.Progress.Written {
		return seen, false, nil
	}
	stored, _, err := f.latest(ctx, a.Store)
	if err != nil {
		return nil, false, err
	}
	restored := false
	m, err = a.Catalog.Change(ctx, seen, func(tx *catalog.Tx, m *match.Match) error {
		if f.highest() <= m.Progress.Written {
			return nil
		}
		if stored == nil { // none can be read, so the match writes the next
			m.Revision = max(m.Revision, f.highest()+1)
			return tx.Save(ctx, m)
		}
		// A sealed match may find the manifest that it wrote itself, if the store's reply was lost. That is no
		// restore.
		restored = m.Phase() < match.PhaseSealed || m.Revision < stored.Revision
		changed = restored || !m.State.Final()
		if err := tx.Apply(ctx, m, func(m *match.Match) { m.Merge(stored) }); err != nil || !restored {
			return err
		}
		if err := tx.Link(ctx, m); err != nil {
			return err
		}
		return releaseLogs(ctx, tx, m)
	})
	if err == nil && restored {
		a.WarnBehind("the store has a later manifest", "match", m.ID, "server", m.ServerID)
	}
	return m, changed, err
}

// takeFiles lists the files that an unfinished match does not know to be in the store.
func (a *Archive) takeFiles(ctx context.Context, f *folder, seen *match.Match) (*match.Match, error) {
	news := func(m *match.Match) bool {
		stillOpen := slices.ContainsFunc(m.Recordings, func(r match.Recording) bool { return r.Open && f.files[r.Number] > 0 })
		return !m.State.Final() && !m.Unwanted() && (stillOpen || len(f.unlisted(m)) > 0)
	}
	if !news(seen) {
		return seen, nil
	}
	return a.Catalog.Change(ctx, seen, func(tx *catalog.Tx, m *match.Match) error {
		if !news(m) {
			return nil
		}
		a.WarnBehind("the store has later recordings", "match", m.ID, "server", m.ServerID)
		err := tx.Apply(ctx, m, func(m *match.Match) {
			for _, number := range f.unlisted(m) {
				m.Record(match.Recording{Number: number, StartTime: m.StartTime}) // finalizing describes it
			}
		})
		if err == nil {
			err = tx.Enqueue(ctx, catalog.JobFinalize, m.Key, match.Now())
		}
		if err != nil {
			return err
		}
		return releaseLogs(ctx, tx, m)
	})
}

// releaseLogs releases the logs that a restored catalog still has in a match that has since ended.
func releaseLogs(ctx context.Context, tx *catalog.Tx, m *match.Match) error {
	logs, err := tx.OpenLogs(ctx, m.ServerID)
	for _, log := range logs {
		if log.MatchKey == m.Key {
			if err := tx.ReleaseLog(ctx, log); err != nil {
				return err
			}
		}
	}
	tx.Notify(catalog.TopicServer, m.ServerID)
	return err
}

// catchUpAll takes in every later manifest of the catalog's matches, and warns
// of matches that it lacks. Those may be another service's, so only a rebuild adds them.
func (a *Archive) catchUpAll(ctx context.Context) error {
	known, err := a.Catalog.Keys(ctx)
	if err != nil {
		return err
	}
	lacking := 0
	for f, err := range folders(ctx, a.Store, match.StorePrefix) {
		if err != nil {
			return err
		}
		if f.highest() == 0 || f.highest() == 1 && known[f.key] { // the recorder sees to first manifests
			continue
		}
		m, err := a.Catalog.MatchByKey(ctx, f.key)
		if err == nil {
			_, _, err = a.takeManifest(ctx, f, m)
		} else if errors.Is(err, catalog.ErrNotFound) && !known[f.key] {
			var deleting bool
			if deleting, err = a.Catalog.Deleting(ctx, f.key); !deleting {
				lacking++
			}
		}
		if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
	}
	if lacking > 0 {
		a.WarnBehind(`the store has matches that it lacks, which "mvd-server rebuild" adds`, "matches", lacking)
	}
	return nil
}
