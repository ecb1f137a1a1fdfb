package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/archive"
	"github.com/q3mvd/mvd/internal/spool"
)

// storePatience is how long the start of a restored catalog waits for the store's first answer.
const storePatience = 5 * time.Second

var errNotSQLite = errors.New("this is for an SQLite catalog: with --database, use pg_dump and pg_restore, and then run rebuild")

func backupCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the catalog, tokens included, while the service runs",
		Long: `Writes a sound copy of the SQLite catalog to FILE. The service can go on running.
An earlier backup at FILE is replaced only once the new one is complete.

The copy has the tokens and the key that signs links, so keep it private. The
recordings are in the store, which needs a backup of its own.`,
		Args: cobra.ExactArgs(1),
		RunE: o.then(func(command *cobra.Command, o *options) error {
			file := command.Flags().Arg(0)
			if err := o.checkBackup(command.Context(), file); err != nil {
				return err
			}
			if err := copyCatalog(command.Context(), o.catalogName(), file, 0o600, func() error { return nil }); err != nil {
				return fmt.Errorf("back up %s: %w", o.catalogName(), err)
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "Backed up %s to %s\n", o.catalogName(), file)
			return err
		}),
	}
}

// checkBackup keeps a slip of the hand from replacing the catalog, or some other file, with a backup.
func (o *options) checkBackup(ctx context.Context, file string) error {
	if o.database != "" {
		return errNotSQLite
	}
	own, err := os.Stat(o.catalogName())
	if err != nil {
		return fmt.Errorf("there is no catalog: are --data and --config those of the service? %w", err)
	}
	if info, err := os.Stat(file); err == nil && (info.IsDir() || os.SameFile(info, own) || info.Size() > 0 && !catalog.IsBackup(ctx, file)) {
		return fmt.Errorf("%s exists, and is not a backup: name another file", file)
	}
	return nil
}

func restoreCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup of the catalog in place, and bring it up to date from the store",
		Long: `Puts a backup in the place of the SQLite catalog, and adds what the store has
gained since. Stop the service first. The catalog that was there is kept beside it.`,
		Args: cobra.ExactArgs(1),
		RunE: o.then(func(command *cobra.Command, o *options) error {
			if err := o.restore(command, command.Flags().Arg(0)); err != nil {
				return err
			}
			command.PrintErrf("Restored %s. Note that %s.\n", o.catalogName(), archive.RevokedTokens)
			return withArchive(command, o, func(a *archive.Archive) error {
				if err := archive.Pair(command.Context(), a.Catalog, a.Store); err != nil {
					return err
				}
				return reportRebuild(command, o, a)
			})
		}),
	}
}

func (o *options) restore(command *cobra.Command, file string) error {
	if o.database != "" {
		return errNotSQLite
	}
	if _, err := os.Stat(file); err != nil {
		return err
	}
	lock, err := spool.Open(o.inData("spool"), nil)
	if err != nil {
		return fmt.Errorf("stop the service first: %w", err)
	}
	defer lock.Close()

	// SQLite would apply a journal that was left behind to the file that takes its database's name.
	setAside := func() error {
		kept := o.catalogName() + time.Now().Format(".before-20060102-150405.000")
		for _, suffix := range []string{"-wal", "-shm", ""} {
			if err := os.Rename(o.catalogName()+suffix, kept+suffix); err == nil && suffix == "" {
				command.PrintErrf("The catalog that was there is now %s.\n", kept)
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
	if err := copyCatalog(command.Context(), file, o.catalogName(), 0o640, setAside); err != nil {
		return fmt.Errorf("restore %s: %w", file, err)
	}
	return nil
}

// copyCatalog makes a checked copy beside its destination, calls ready, and then gives the copy its name.
func copyCatalog(ctx context.Context, from, to string, mode os.FileMode, ready func() error) error {
	draft, err := os.CreateTemp(filepath.Dir(to), ".mvd-backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	if err := catalog.Backup(ctx, from, draft.Name()); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}

// resumeBackup brings a catalog that was restored from a backup up to date, before anything relies on it.
func resumeBackup(ctx context.Context, a *archive.Archive, log *slog.Logger) error {
	taken, err := a.Catalog.BackupTime(ctx)
	if taken.IsZero() {
		return err
	}
	log.Warn("the catalog was restored from a backup: "+archive.RevokedTokens, "taken", taken)
	if err := a.Catalog.Resume(ctx); err != nil {
		return err
	}
	// A rebuild takes as long as it needs, so first see that the store answers at all.
	asking, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	var result archive.Rebuilt
	if _, err = archive.HasMatches(asking, a.Store); err == nil {
		result, err = a.Rebuild(ctx)
	}
	for _, problem := range result.Problems {
		log.Warn("the store and the restored catalog differ", "problem", problem)
	}
	if err != nil {
		log.Warn(`cannot add what the store has gained since: run "mvd-server rebuild" once it answers`, "error", err)
		return nil // the next start tries again
	}
	return a.Catalog.MarkCurrent(ctx)
}
