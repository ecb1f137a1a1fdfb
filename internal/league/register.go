package league

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/q3mvd/mvd/storage"
)

const (
	registerPrefix, registerSuffix = "names/names-", ".json"
	// registerVersion changes only when an older reader would misread the file.
	registerVersion = 1
	// maxRegisterSize is more than the longest list of names takes.
	maxRegisterSize = 16 << 20
)

// ErrUnreadable says that the store's latest file of merged names is damaged, or of a later release.
var ErrUnreadable = errors.New("the merged names cannot be read")

// Register keeps the merged names in the store, and nowhere else. So all nodes agree on them, and no
// lost or restored catalog can change them. Each change is a new file with the whole list and the next number.
type Register struct {
	Store storage.Store

	last atomic.Pointer[revision] // the one that was last read
}

type revision struct {
	Version int    `json:"version"`
	People  People `json:"people"`

	number int
	object storage.Object
}

// People returns the latest list.
func (r *Register) People(ctx context.Context) (People, error) {
	latest, err := r.latest(ctx)
	if err != nil {
		return nil, err
	}
	return latest.People, nil
}

// Change stores what change makes of the latest list. If someone else changes the
// list meanwhile, it begins again with theirs.
func (r *Register) Change(ctx context.Context, change func(People) (People, error)) error {
	for taken := 0; ; {
		latest, err := r.latest(ctx)
		if err != nil {
			return err
		} else if latest.number < taken {
			return fmt.Errorf("%w: it does not list %s, although it has that file", storage.ErrUnavailable, registerKey(taken))
		}
		people, err := change(latest.People)
		if err != nil || slices.EqualFunc(people, latest.People, func(a, b Person) bool { return slices.Equal(a.names(), b.names()) }) {
			return err
		}
		file, err := json.MarshalIndent(revision{Version: registerVersion, People: people}, "", "  ")
		if err != nil {
			return err
		}
		taken = latest.number + 1
		if err := storage.Ensure(ctx, r.Store, registerKey(taken), bytes.NewReader(file), int64(len(file))); !errors.Is(err, storage.ErrExists) {
			return err
		}
	}
}

func registerKey(number int) string {
	return fmt.Sprintf("%s%06d%s", registerPrefix, number, registerSuffix)
}

// latest returns the revision with the highest number, which is 0 while no name has been merged.
func (r *Register) latest(ctx context.Context) (*revision, error) {
	found := new(revision)
	for object, err := range r.Store.List(ctx, registerPrefix) {
		if err != nil {
			return nil, err
		}
		number, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(object.Key, registerPrefix), registerSuffix))
		if number > found.number && object.Key == registerKey(number) { // and not some editor's copy
			found.number, found.object = number, object
		}
	}
	if last := r.last.Load(); last != nil && last.object == found.object {
		return last, nil
	}
	if found.number > 0 {
		if err := found.read(ctx, r.Store); err != nil {
			return nil, err
		}
	}
	r.last.Store(found)
	return found, nil
}

func (r *revision) read(ctx context.Context, store storage.Store) error {
	key := r.object.Key
	body, err := store.Get(ctx, key, 0, maxRegisterSize)
	if err != nil {
		return err
	}
	defer body.Close()
	file, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(file, r); {
	case r.Version > registerVersion:
		return fmt.Errorf("%w: the store's %s has version %d, and this release reads %d", ErrUnreadable, key, r.Version, registerVersion)
	case err != nil || r.Version != registerVersion:
		return fmt.Errorf("%w: the store's %s is damaged. Remove it, and the one before it counts", ErrUnreadable, key)
	}
	return nil
}
