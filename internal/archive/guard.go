package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/storage"
)

// pairPatience is how long a start waits for the store's id.
const pairPatience = 5 * time.Second

// Paired returns the store after [Pair] has checked it. If the store does not answer, it returns a wrapper
// that is unavailable until a later check succeeds.
func Paired(ctx context.Context, cat *catalog.Catalog, store storage.Store, log *slog.Logger) (storage.Store, error) {
	ctx, cancel := context.WithTimeout(ctx, pairPatience)
	defer cancel()
	switch err := Pair(ctx, cat, store); {
	case err == nil:
		return store, nil
	case errors.Is(err, ErrWrongStore):
		return nil, fmt.Errorf("storage: %w", err)
	default:
		log.Warn("cannot tell yet whether the store is this catalog's, and will not use it until then", "error", err)
	}
	g := &guard{Store: store, catalog: cat, log: log, turn: make(chan struct{}, 1)}
	if presigner, ok := store.(storage.Presigner); ok {
		return struct {
			*guard
			storage.Presigner
		}{g, presigner}, nil
	}
	return g, nil
}

// guard wraps a store whose id has not been checked yet.
type guard struct {
	storage.Store
	catalog *catalog.Catalog
	log     *slog.Logger
	passed  atomic.Bool

	turn     chan struct{} // guards the rest
	tried    time.Time
	refusal  error
	reported bool
}

func (g *guard) check(ctx context.Context) error {
	if g.passed.Load() {
		return nil
	}
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, ctx.Err())
	}
	if !g.passed.Load() && time.Since(g.tried) > 100*time.Millisecond {
		g.refusal, g.tried = Pair(ctx, g.catalog, g.Store), time.Now()
		g.passed.Store(g.refusal == nil)
	}
	if errors.Is(g.refusal, ErrWrongStore) && !g.reported {
		g.reported = true
		g.log.Error("matches will wait in the spool", "error", g.refusal)
	}
	if g.refusal != nil && !errors.Is(g.refusal, storage.ErrUnavailable) {
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, g.refusal)
	}
	return g.refusal
}

func (g *guard) Put(ctx context.Context, key string, body io.Reader, size int64) error {
	if err := g.check(ctx); err != nil {
		return err
	}
	return g.Store.Put(ctx, key, body, size)
}

func (g *guard) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if err := g.check(ctx); err != nil {
		return nil, err
	}
	return g.Store.Get(ctx, key, offset, length)
}

func (g *guard) Stat(ctx context.Context, key string) (storage.Object, error) {
	if err := g.check(ctx); err != nil {
		return storage.Object{}, err
	}
	return g.Store.Stat(ctx, key)
}

func (g *guard) Delete(ctx context.Context, key string) error {
	if err := g.check(ctx); err != nil {
		return err
	}
	return g.Store.Delete(ctx, key)
}

func (g *guard) List(ctx context.Context, prefix string) iter.Seq2[storage.Object, error] {
	if err := g.check(ctx); err != nil {
		return func(yield func(storage.Object, error) bool) { yield(storage.Object{}, err) }
	}
	return g.Store.List(ctx, prefix)
}
