package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/cmd/mvd-server/internal/stores"
	"github.com/q3mvd/mvd/storage"
)

// inData returns a path in the data folder.
func (o *options) inData(name string) string { return filepath.Join(o.data, name) }

// catalogName says which catalog is meant, with no password.
func (o *options) catalogName() string {
	if o.database != "" {
		return "PostgreSQL"
	}
	path, err := filepath.Abs(o.inData("catalog.db"))
	if err != nil {
		return o.inData("catalog.db")
	}
	return path
}

func (o *options) openCatalog(ctx context.Context) (*catalog.Catalog, error) {
	if o.database != "" {
		return catalog.Open(ctx, o.database)
	}
	if err := os.MkdirAll(o.data, 0o750); err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	// SQLite would let every user read a new file, and with it the key that signs links.
	if file, err := os.OpenFile(o.catalogName(), os.O_CREATE|os.O_EXCL, 0o640); err == nil {
		_ = file.Close() // nothing was written
	}
	return catalog.Open(ctx, o.catalogName())
}

func (o *options) openStore(ctx context.Context) (storage.Store, error) {
	return stores.Open(ctx, cmp.Or(o.storage, o.inData("store")), o.database != "")
}
