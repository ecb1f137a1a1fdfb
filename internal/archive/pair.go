package archive

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/match"
	"github.com/q3mvd/mvd/storage"
)

// A catalog and its store carry one id. With a wrong store, what the catalog
// knows would seem lost, and new files would go where nobody looks for them.

const (
	idKey     = "mvd-store.json"
	idVersion = 1
	// mirrorPrefix begins the keys of a cluster's spool.
	mirrorPrefix = "spool/"
)

// ErrWrongStore says that a store is not the catalog's.
var ErrWrongStore = errors.New("this is not the store of this catalog")

type storeID struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

// Pair checks that the store is the catalog's. Where one or both have no id yet,
// and nothing speaks against it, it gives them one.
func Pair(ctx context.Context, cat *catalog.Catalog, store storage.Store) error {
	ours, err := cat.StoreID(ctx)
	if err != nil {
		return err
	}
	theirs, err := readID(ctx, store)
	if err != nil || ours != "" && ours == theirs {
		return err
	}
	keys, err := cat.Keys(ctx)
	switch {
	case err != nil:
		return err
	case len(keys) == 0: // the catalog has nothing to lose
	case ours != "" && theirs != "":
		return wrongStore("it belongs to another catalog", "")
	default:
		if err := checkHasMatches(ctx, cat, store, keys, ours != ""); err != nil {
			return err
		}
	}
	return Adopt(ctx, cat, store)
}

func wrongStore(why, flag string) error {
	return fmt.Errorf(`%w: %s. Check --storage, --data and --database. If it really is the one to use from now on, run "mvd-server rebuild%s"`, ErrWrongStore, why, flag)
}

// checkHasMatches looks for any of the catalog's matches in the store. It also passes if none of them has been
// stored yet, unless the catalog was paired with another store.
func checkHasMatches(ctx context.Context, cat *catalog.Catalog, store storage.Store, keys map[string]bool, paired bool) error {
	for _, prefix := range []string{match.StorePrefix, mirrorPrefix} {
		for object, err := range store.List(ctx, prefix) {
			if err != nil {
				return err
			}
			folder, _, _ := strings.Cut(strings.TrimPrefix(object.Key, prefix), "/")
			if key, _, _ := strings.Cut(folder, "."); keys[key] {
				return nil
			}
		}
	}
	unfinished, err := cat.Unfinished(ctx)
	if err != nil {
		return err
	}
	inStore := func(m *match.Match) bool {
		return slices.ContainsFunc(m.Recordings, func(r match.Recording) bool { return r.Stored || cat.Shared() })
	}
	if paired || len(unfinished) < len(keys) || slices.ContainsFunc(unfinished, inStore) {
		return wrongStore(fmt.Sprintf("it holds none of the catalog's %d matches", len(keys)), " --new-store")
	}
	return nil
}

// HasMatches reports whether a store holds anything of any match.
func HasMatches(ctx context.Context, store storage.Store) (bool, error) {
	for _, prefix := range []string{match.StorePrefix, mirrorPrefix} {
		for _, err := range store.List(ctx, prefix) {
			return err == nil, err
		}
	}
	return false, nil
}

// Adopt ties the catalog to the store, which gets an id if it has none.
func Adopt(ctx context.Context, cat *catalog.Catalog, store storage.Store) error {
	id, err := readID(ctx, store)
	if err != nil {
		return err
	}
	if id == "" {
		if id, err = writeID(ctx, store); err != nil {
			return err
		}
	}
	return cat.SetStoreID(ctx, id)
}

// readID returns "" for a store that has none.
func readID(ctx context.Context, store storage.Store) (string, error) {
	body, err := store.Get(ctx, idKey, 0, 1<<10)
	if errors.Is(err, storage.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return "", err
	}
	var found storeID
	if err := json.Unmarshal(text, &found); err != nil || found.Version != idVersion || found.ID == "" {
		return "", fmt.Errorf("%w: its %s is damaged, or of a later release. If it is damaged, remove it", ErrWrongStore, idKey)
	}
	return found.ID, nil
}

func writeID(ctx context.Context, store storage.Store) (string, error) {
	id := rand.Text()
	text := fmt.Sprintf(`{"version": %d, "id": %q}`+"\n", idVersion, id)
	err := store.Put(ctx, idKey, strings.NewReader(text), int64(len(text)))
	if errors.Is(err, storage.ErrExists) { // another node was quicker
		return readID(ctx, store)
	}
	return id, err
}
