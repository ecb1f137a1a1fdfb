package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/internal/archive"
)

func rebuildCommand(o *options) *cobra.Command {
	var newStore bool
	command := &cobra.Command{
		Use:   "rebuild",
		Short: "Put every match in the store into the catalog",
		Long: `Reads the manifests in the store, and adds or updates their matches in the catalog,
which from then on belongs with that store. Use it after losing or restoring the
database, or to move from SQLite to PostgreSQL. It changes no match in the store,
and can be repeated. Tokens are not in the store.`,
		Args: cobra.NoArgs,
		RunE: o.then(func(command *cobra.Command, o *options) error {
			return withArchive(command, o, func(a *archive.Archive) error {
				// A mistyped store is empty, and must not take the place of the right one.
				used, err := archive.HasMatches(command.Context(), a.Store)
				if err == nil && (used || newStore) {
					err = archive.Adopt(command.Context(), a.Catalog, a.Store)
				} else if err == nil {
					command.PrintErrln("The store has no matches. Are --storage and --data those of the service?")
				}
				if err != nil {
					return err
				}
				return reportRebuild(command, o, a)
			})
		}),
	}
	command.Flags().BoolVar(&newStore, "new-store", false, "use this store from now on, although it has no matches")
	return command
}

func withArchive(command *cobra.Command, o *options, fn func(*archive.Archive) error) (err error) {
	ctx, a := command.Context(), &archive.Archive{Log: o.logger()}
	if a.Catalog, err = o.openCatalog(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Catalog.Close()) }()
	if a.Store, err = o.openStore(ctx); err != nil {
		return err
	}
	return fn(a)
}

func reportRebuild(command *cobra.Command, o *options, a *archive.Archive) error {
	result, err := a.Rebuild(command.Context())
	for _, problem := range result.Problems {
		command.PrintErrln(problem)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%d added, %d updated and %d unchanged in %s\n",
		result.Added, result.Updated, result.Unchanged, o.catalogName())
	if err == nil && len(result.Problems) > 0 {
		err = fmt.Errorf("problems in the store: %d", len(result.Problems))
	}
	return err
}
