package catalog

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

// The schema's version is the number of these files. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// afterScript has the work of a migration that SQL cannot do.
var afterScript = map[string]func(*Tx, context.Context) error{
	"0002_upgrade.sql": (*Tx).upgradeMatches,
	"0006_search.sql":  (*Tx).indexForeignNames,
}

// migrate brings db to the current schema. types fills in the few words in
// which the dialects differ.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, types *strings.Replacer, options ...goose.ProviderOption) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	for i, file := range files {
		script, err := migrations.ReadFile("migrations/" + file.Name())
		if err != nil {
			return err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			if dialect == goose.DialectPostgres {
				if _, err := tx.ExecContext(ctx, limitIdling); err != nil {
					return err
				}
			}
			_, err := tx.ExecContext(ctx, types.Replace(string(script)))
			if finish := afterScript[file.Name()]; err == nil && finish != nil {
				err = finish(&Tx{Queries: Queries{db: tx, postgres: dialect == goose.DialectPostgres}}, ctx)
			}
			return err
		}}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(int64(i+1), up, nil)))
	}
	provider, err := goose.NewProvider(dialect, db, nil, options...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	version, err := provider.GetDBVersion(ctx)
	if err == nil && version > int64(len(files)) {
		return fmt.Errorf("its schema has version %d, and this release knows up to %d: upgrade mvd-server", version, len(files))
	}
	return err
}
