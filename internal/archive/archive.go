// Package archive looks after finished matches: it takes in existing files,
// deletes what has expired, corrects old results, compacts old recordings, and rebuilds the catalog from the store.
package archive

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/catalog/jobs"
	"github.com/q3mvd/mvd/internal/retry"
	"github.com/q3mvd/mvd/storage"
)

const (
	jobUpkeep    = "upkeep"
	upkeepPeriod = time.Hour
	// history is how long events are kept, and so how long a watch can be away.
	history = 7 * 24 * time.Hour
)

// Archive is the finished matches of a catalog and its store.
type Archive struct {
	Catalog *catalog.Catalog
	Store   storage.Store
	Scratch Scratch
	Log     *slog.Logger

	Rules Rules
	// DryRun makes the hourly pass log what it would delete, and no call delete anything.
	DryRun bool
	// LinkLife is how long this node's presigned links last, or 0 if it makes none.
	LinkLife time.Duration
}

// Run applies the retention rules and forgets old events, at once and then every hour, until
// ctx ends. It also corrects the results that an earlier release has stored. One node at a time does each.
func (a *Archive) Run(ctx context.Context) error {
	queue := func(tx *catalog.Tx) error {
		if err := tx.Enqueue(ctx, jobUpkeep, "", catalog.Now()); err != nil {
			return err
		}
		if err := a.noteLinkLife(ctx, tx); err != nil {
			return err
		}
		return tx.Enqueue(ctx, jobResults, "", catalog.Now())
	}
	if !a.insist(ctx, queue) {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, runner := range []*jobs.Runner{
		{Catalog: a.Catalog, Log: a.Log, Kind: jobUpkeep, Workers: 1, MaxBackoff: time.Minute, Do: a.upkeep},
		{Catalog: a.Catalog, Log: a.Log, Kind: jobResults, Workers: 1, MaxBackoff: time.Hour, Do: a.correctResults},
	} {
		group.Go(func() error { return runner.Run(ctx) })
	}
	return group.Wait()
}

// insist repeats a change until it succeeds, or else ctx ends. It does not log: a full disk
// must not end the service, and other users of the catalog report it.
func (a *Archive) insist(ctx context.Context, change func(*catalog.Tx) error) (done bool) {
	for a.Catalog.Update(ctx, "", change) != nil {
		if retry.Sleep(ctx, 5*time.Second) != nil {
			return false
		}
	}
	return true
}

func (a *Archive) upkeep(ctx context.Context, _ catalog.Job) (again time.Time, err error) {
	_, _, err = a.Expire(ctx, false)
	if err = errors.Join(err, a.Catalog.Prune(ctx, time.Now().Add(-history)), a.catchUpAll(ctx)); err != nil {
		return time.Time{}, err
	}
	return time.Now().Add(upkeepPeriod), nil
}
