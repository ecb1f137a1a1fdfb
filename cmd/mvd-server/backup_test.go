package main

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/storage"
)

// silentStore takes an hour to give up on a listing.
type silentStore struct{ storage.Store }

func (silentStore) List(ctx context.Context, _ string) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
		yield(storage.Object{}, storage.ErrUnavailable)
	}
}

func TestARestoredCatalogDoesNotWaitForASilentStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dir, log := t.Context(), t.TempDir(), slog.New(slog.DiscardHandler)
		original, backup := filepath.Join(dir, "catalog.db"), filepath.Join(dir, "backup.db")
		cat, err := catalog.Open(ctx, original)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(catalog.Backup(ctx, original, backup), cat.Close()); err != nil {
			t.Fatal(err)
		}
		if cat, err = catalog.Open(ctx, backup); err != nil {
			t.Fatal(err)
		}
		defer cat.Close()

		began := time.Now()
		if err := resumeBackup(ctx, &archive.Archive{Catalog: cat, Store: silentStore{}, Log: log}, log); err != nil || time.Since(began) > 10*time.Second {
			t.Errorf("it ended with %v after %v", err, time.Since(began))
		}
		if taken, err := cat.BackupTime(ctx); taken.IsZero() {
			t.Errorf("the next start would not try again: %v", err)
		}
	})
}
