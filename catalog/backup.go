package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"time"
)

const settingBackup = "backup time"

// Backup copies an SQLite catalog, which may be in use, to a file that is empty
// or does not exist. It checks the copy, and marks it as a backup unless it is one.
// Neither file is migrated, so a newer release can back up a running older one.
func Backup(ctx context.Context, from, to string) error {
	taken := Now().Format(time.RFC3339)
	err := withFile(from, func(q Queries) error {
		_, err := q.db.ExecContext(ctx, `VACUUM INTO ?`, to)
		return err
	})
	if err != nil {
		return err
	}
	return withFile(to, func(q Queries) error {
		var verdict string
		if err := q.each(ctx, func(r *sql.Rows) error { return r.Scan(&verdict) }, `PRAGMA integrity_check(1)`); err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("the catalog is damaged: %s", verdict)
		}
		_, err := q.db.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES (?, ?)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE value = ''`, settingBackup, taken)
		if err != nil {
			return fmt.Errorf("it is not a catalog: %w", err)
		}
		return nil
	})
}

// IsBackup reports whether a file is a backup that has not been brought up to date.
func IsBackup(ctx context.Context, path string) (is bool) {
	err := withFile(path, func(q Queries) error {
		taken, err := q.BackupTime(ctx)
		is = !taken.IsZero()
		return err
	})
	return is && err == nil
}

// withFile opens an SQLite file that exists, as it is.
func withFile(path string, fn func(Queries) error) error {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?mode=rw&_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	return errors.Join(fn(Queries{db: db}), db.Close())
}

// BackupTime returns when the backup that this catalog comes from was taken. It
// returns zero for any other catalog, and after [Catalog.MarkCurrent].
func (q Queries) BackupTime(ctx context.Context) (time.Time, error) {
	text, err := q.setting(ctx, settingBackup)
	if text == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, text)
}

// Resume puts a backup into service. It moves the event cursor far ahead, so that a cursor given out after the
// backup is refused, and is never mistaken for that of a new event.
func (c *Catalog) Resume(ctx context.Context) error {
	return c.Update(ctx, "", func(tx *Tx) error {
		_, err := tx.exec(ctx, `UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'events'`, Now().UnixMilli())
		return err
	})
}

// MarkCurrent says that a backup has been brought up to date from the store.
func (c *Catalog) MarkCurrent(ctx context.Context) error {
	return c.Update(ctx, "", func(tx *Tx) error { return tx.putSetting(ctx, settingBackup, "") })
}
