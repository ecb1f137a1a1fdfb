package catalog

import (
	"context"
	"database/sql"
)

const settingStoreID = "store id"

// setting returns "" for one that is not set.
func (q Queries) setting(ctx context.Context, name string) (value string, err error) {
	err = q.each(ctx, func(r *sql.Rows) error { return r.Scan(&value) }, `SELECT value FROM settings WHERE name = ?`, name)
	return value, err
}

func (tx *Tx) putSetting(ctx context.Context, name, value string) error {
	_, err := tx.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
	return err
}

// StoreID returns the id that the catalog shares with its store, or "".
func (q Queries) StoreID(ctx context.Context) (string, error) { return q.setting(ctx, settingStoreID) }

// SetStoreID ties the catalog to a store.
func (c *Catalog) SetStoreID(ctx context.Context, id string) error {
	return c.Update(ctx, "", func(tx *Tx) error { return tx.putSetting(ctx, settingStoreID, id) })
}
