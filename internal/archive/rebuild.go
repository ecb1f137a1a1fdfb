package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
)

const rebuildWorkers = 16

// Rebuilt counts what a rebuild did with the matches in the store.
type Rebuilt struct {
	Added, Updated, Unchanged int
	// Problems are about single matches, and did not stop the others.
	Problems []error
}

// Rebuild puts every match that has a manifest in the store into the catalog.
// It changes nothing in the store and removes nothing, so it can be repeated,
// also beside a running service.
func (a *Archive) Rebuild(ctx context.Context) (Rebuilt, error) {
	r := &rebuild{Archive: a}
	unseen, err := a.Catalog.Keys(ctx)
	if err != nil {
		return Rebuilt{}, err
	}
	group, workers := errgroup.WithContext(ctx)
	group.SetLimit(rebuildWorkers)
	for f, listErr := range folders(workers, a.Store, match.StorePrefix) {
		if err = listErr; err == nil {
			delete(unseen, f.key)
			group.Go(func() error { return r.restore(workers, f) })
		}
	}
	if err = cmp.Or(group.Wait(), err); err == nil && r.result.Added+r.result.Updated+r.result.Unchanged > 0 {
		err = cmp.Or(r.reportUnseen(ctx, unseen), a.Catalog.Update(ctx, "", func(tx *catalog.Tx) error {
			if err := tx.LinkLabelled(ctx); err != nil {
				return err
			}
			return tx.Enqueue(ctx, jobResults, "", catalog.Now()) // some manifests may be an earlier release's
		}))
	}
	slices.SortFunc(r.result.Problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return r.result, err
}

type rebuild struct {
	*Archive

	mu     sync.Mutex
	result Rebuilt
}

func (r *rebuild) problem(key, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Problems = append(r.result.Problems, fmt.Errorf("%s: %w", match.Folder(key), fmt.Errorf(format, args...)))
}

func (r *rebuild) count(outcome *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*outcome++
}

func (r *rebuild) restore(ctx context.Context, f *folder) error {
	known, err := r.Catalog.MatchByKey(ctx, f.key)
	if errors.Is(err, catalog.ErrNotFound) {
		// Ask before reading the manifest. Once a deletion is over, its manifest is gone too.
		if deleting, err := r.Catalog.Deleting(ctx, f.key); deleting || err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	m, damage, err := f.latest(ctx, r.Store)
	for _, fault := range damage {
		r.problem(f.key, "%w", fault)
	}
	if len(f.revisions) == 0 && known == nil {
		r.problem(f.key, `there is no manifest: if the match is still in the spool, the service finishes it; if not, take its files in with "mvd import"`)
	}
	if m == nil {
		return err
	}
	r.checkFiles(f, m)
	if known == nil {
		return r.add(ctx, m)
	}
	_, changed, err := r.takeManifest(ctx, f, known)
	if changed {
		r.count(&r.result.Updated)
	} else {
		r.count(&r.result.Unchanged)
	}
	return err
}

func (r *rebuild) checkFiles(f *folder, m *match.Match) {
	for _, recording := range m.Recordings {
		size, found := f.files[recording.Number]
		want := recording.Size
		if recording.IsCompact() {
			size, found = f.compact[recording.Number]
			want = recording.Compact.Size
		}
		if recording.Stored && (!found || size != want) {
			r.problem(f.key, "recording %d is missing, or does not have the manifest's %d bytes", recording.Number, want)
		}
	}
	if m.Original != nil && m.Original.Size != f.original {
		r.problem(f.key, "the original demo is missing, or does not have the manifest's %d bytes", m.Original.Size)
	}
	for _, number := range f.unlisted(m) {
		r.problem(f.key, `its manifest does not list %d.mvd: take that file in with "mvd import"`, number)
	}
}

func (r *rebuild) add(ctx context.Context, m *match.Match) error {
	id := m.ID
	err := r.Catalog.Update(ctx, m.ServerID, func(tx *catalog.Tx) error {
		if err := tx.InsertFree(ctx, m); err != nil {
			return err
		}
		tx.Notify(catalog.TopicServer, m.ServerID)
		return nil
	})
	if errors.Is(err, catalog.ErrExists) {
		return nil // the service has just found it in the spool
	} else if err != nil {
		return err
	}
	if m.ID != id {
		r.problem(m.Key, "another match has the id %q, so this one is now %q", id, m.ID)
	}
	r.count(&r.result.Added)
	return nil
}

// reportUnseen names the final matches of the catalog that the store has nothing of.
func (r *rebuild) reportUnseen(ctx context.Context, keys map[string]bool) error {
	for key := range keys {
		m, err := r.Catalog.MatchByKey(ctx, key)
		if err != nil && !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
		if err == nil && m.Progress.Written > 0 {
			if _, err := r.Store.Stat(ctx, (&match.Match{Key: key, Revision: m.Progress.Written}).ManifestKey()); err != nil {
				r.problem(key, `the catalog has match %q, and the store does not: if it was deleted after the backup, "mvd delete" it again`, m.ID)
			}
		}
	}
	return nil
}
