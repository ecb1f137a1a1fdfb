package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/storage"
)

const (
	rebuildWorkers = 16
	maxManifest    = 64 << 20
)

// Rebuilt counts what a rebuild did with the matches in the store.
type Rebuilt struct {
	Added, Updated, Unchanged int
	// Problems are about single matches, and did not stop the others.
	Problems []error
}

// folder is what the store holds of one match.
type folder struct {
	key       string
	sizes     map[string]int64 // by object key
	revisions []int
}

// Rebuild puts every match that has a manifest in the store into the catalog.
// It changes nothing in the store and removes nothing, so it can be repeated.
func (a *Archive) Rebuild(ctx context.Context) (Rebuilt, error) {
	r := &rebuild{Archive: a}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(rebuildWorkers)
	err := a.eachFolder(ctx, func(f *folder) {
		group.Go(func() error { return r.restore(ctx, f) })
	})
	err = cmp.Or(group.Wait(), err)
	slices.SortFunc(r.result.Problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return r.result, err
}

func (a *Archive) eachFolder(ctx context.Context, visit func(*folder)) error {
	var f *folder
	for object, err := range a.Store.List(ctx, catalog.StorePrefix) {
		if err != nil {
			return err
		}
		key, _, _ := strings.Cut(strings.TrimPrefix(object.Key, catalog.StorePrefix), "/")
		if f == nil || f.key != key {
			if f != nil {
				visit(f)
			}
			f = &folder{key: key, sizes: map[string]int64{}}
		}
		f.sizes[object.Key] = object.Size
		if name, ok := strings.CutPrefix(object.Key, catalog.ManifestPrefix(key)); ok {
			if revision, err := strconv.Atoi(strings.TrimSuffix(name, ".json")); err == nil {
				f.revisions = append(f.revisions, revision)
			}
		}
	}
	if f != nil {
		visit(f)
	}
	return nil
}

type rebuild struct {
	*Archive

	mu     sync.Mutex
	result Rebuilt
}

func (r *rebuild) problem(f *folder, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Problems = append(r.result.Problems, fmt.Errorf("%s: %w", catalog.Folder(f.key), fmt.Errorf(format, args...)))
}

func (r *rebuild) restore(ctx context.Context, f *folder) error {
	m, err := r.latest(ctx, f)
	if m == nil {
		return err
	}
	for _, recording := range m.Recordings {
		if size, found := f.sizes[m.FileKey(recording.Number)]; recording.Stored && (!found || size != recording.Size) {
			r.problem(f, "recording %d is missing, or does not have the manifest's %d bytes", recording.Number, recording.Size)
		}
	}
	id, outcome := m.ID, &r.result.Unchanged
	err = r.Catalog.Update(ctx, m.ServerID, func(tx *catalog.Tx) error {
		known, err := tx.MatchByKey(ctx, m.Key)
		switch {
		case errors.Is(err, catalog.ErrNotFound):
			outcome = &r.result.Added
			return tx.InsertFree(ctx, m)
		case err != nil || known.Revision > m.Revision || known.Revision == m.Revision && known.State.Final():
			return err
		}
		// The catalog is from an older backup.
		id, m.ID, outcome = known.ID, known.ID, &r.result.Updated
		return tx.Save(ctx, m)
	})
	if err != nil {
		return err
	}
	if m.ID != id {
		r.problem(f, "another match has the id %q, so this one is now %q", id, m.ID)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	*outcome++
	return nil
}

// latest returns the match of the highest manifest that can be read, or nil.
func (r *rebuild) latest(ctx context.Context, f *folder) (*catalog.Match, error) {
	if len(f.revisions) == 0 {
		if _, err := r.Catalog.MatchByKey(ctx, f.key); !errors.Is(err, catalog.ErrNotFound) {
			return nil, err // known, and not yet final
		}
		r.problem(f, `there is no manifest: its files can be taken in with "mvd import"`)
		return nil, nil
	}
	slices.Sort(f.revisions)
	highest := f.revisions[len(f.revisions)-1]
	for _, revision := range slices.Backward(f.revisions) {
		m, err := r.manifest(ctx, f.key, revision)
		if errors.Is(err, catalog.ErrInvalid) || errors.Is(err, storage.ErrNotFound) {
			r.problem(f, "revision %d: %w", revision, err)
			continue
		} else if err != nil {
			return nil, err
		}
		// The next update must not meet a damaged revision's name, and the damaged one may have been a hold.
		m.Hold = m.Hold || revision != highest
		m.Revision, m.Progress.Written = highest, highest
		return m, nil
	}
	return nil, nil
}

func (r *rebuild) manifest(ctx context.Context, key string, revision int) (*catalog.Match, error) {
	object, err := r.Store.Get(ctx, (&catalog.Match{Key: key, Revision: revision}).ManifestKey(), 0, maxManifest)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	text, err := io.ReadAll(object)
	if err != nil {
		return nil, err
	}
	m, err := catalog.ParseManifest(text)
	if err == nil && m.Key != key {
		err = fmt.Errorf("%w manifest: it belongs in %s", catalog.ErrInvalid, catalog.Folder(m.Key))
	}
	return m, err
}
