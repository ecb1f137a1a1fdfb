package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

const maxManifest = 64 << 20

// folder is what the store holds of one match.
type folder struct {
	key       string
	files     map[int]int64 // the size of each recording, by its number
	compact   map[int]int64 // likewise, of its compact file
	original  int64         // the size of the demo that it was imported from, or 0
	revisions []int         // of its manifests, in order
}

// folders yields those whose objects' keys begin with prefix. An error is the last thing yielded.
func folders(ctx context.Context, store storage.Store, prefix string) iter.Seq2[*folder, error] {
	return func(yield func(*folder, error) bool) {
		var f *folder
		for object, err := range store.List(ctx, prefix) {
			if err != nil {
				yield(nil, err)
				return
			}
			key, name, _ := strings.Cut(strings.TrimPrefix(object.Key, match.StorePrefix), "/")
			if f == nil || f.key != key {
				if f != nil && !yield(f, nil) {
					return
				}
				f = &folder{key: key, files: map[int]int64{}, compact: map[int]int64{}}
			}
			if number, ok := numberIn(name, "", ".mvd"); ok {
				f.files[number] = object.Size
			} else if number, ok := numberIn(name, "", ".mvdz"); ok {
				f.compact[number] = object.Size
			} else if revision, ok := numberIn(name, "manifest-", ".json"); ok {
				f.revisions = append(f.revisions, revision)
				slices.Sort(f.revisions)
			} else if strings.HasPrefix(name, match.OriginalName) {
				f.original = object.Size
			}
		}
		if f != nil {
			yield(f, nil)
		}
	}
}

func numberIn(name, prefix, suffix string) (int, bool) {
	digits, begins := strings.CutPrefix(name, prefix)
	digits, ends := strings.CutSuffix(digits, suffix)
	number, err := strconv.Atoi(digits)
	return number, begins && ends && err == nil && number > 0
}

// highest returns the revision of the latest manifest, or 0.
func (f *folder) highest() int {
	if len(f.revisions) == 0 {
		return 0
	}
	return f.revisions[len(f.revisions)-1]
}

// unlisted returns the numbers of the files that a match does not list, in order.
func (f *folder) unlisted(m *match.Match) (numbers []int) {
	for number := range f.files {
		if m.Recording(number) == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// latest returns the match of the highest manifest that can be read, or nil, and
// what is wrong with any higher ones.
func (f *folder) latest(ctx context.Context, store storage.Store) (_ *match.Match, damage []error, _ error) {
	for _, revision := range slices.Backward(f.revisions) {
		m, err := f.manifest(ctx, store, revision)
		if errors.Is(err, match.ErrInvalid) || errors.Is(err, storage.ErrNotFound) {
			damage = append(damage, fmt.Errorf("revision %d: %w", revision, err))
			continue
		} else if err != nil {
			return nil, nil, err
		}
		// Skip past a damaged revision, so that the next manifest does not get its name. Set the hold, since
		// the damaged revision may have had one.
		m.Hold = m.Hold || revision != f.highest()
		m.Revision, m.Progress.Written = f.highest(), f.highest()
		f.markCompacted(m)
		return m, damage, nil
	}
	return nil, damage, nil
}

// markCompacted marks the recordings that have only a compact file. The manifest that said so may be damaged.
func (f *folder) markCompacted(m *match.Match) {
	for i, r := range m.Recordings {
		if _, hasOriginal := f.files[r.Number]; !hasOriginal && !r.IsCompact() && f.compact[r.Number] > 0 {
			m.Recordings[i].Compact = match.Compact{Size: f.compact[r.Number], Time: match.Now()}
		}
	}
}

func (f *folder) manifest(ctx context.Context, store storage.Store, revision int) (*match.Match, error) {
	object, err := store.Get(ctx, (&match.Match{Key: f.key, Revision: revision}).ManifestKey(), 0, maxManifest)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	text, err := io.ReadAll(object)
	if err != nil {
		return nil, err
	}
	m, err := match.ParseManifest(text)
	if err == nil && m.Key != f.key {
		err = fmt.Errorf("%w manifest: it belongs in %s", match.ErrInvalid, match.Folder(m.Key))
	}
	return m, err
}
