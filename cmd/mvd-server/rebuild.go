package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/internal/archive"
)

func rebuildCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "rebuild",
		Short: "Put every match in the store into the catalog",
		Long: `Reads the manifests in the store, and adds or updates their matches in the catalog.
Use it after losing the database, or to move from SQLite to PostgreSQL. It changes
nothing in the store, and can be repeated. Tokens are not in the store.`,
		Args: cobra.NoArgs,
		RunE: o.then(rebuild),
	}
}

func rebuild(command *cobra.Command, o *options) (err error) {
	ctx, a := command.Context(), &archive.Archive{Log: o.logger()}
	if a.Catalog, err = o.openCatalog(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Catalog.Close()) }()
	if a.Store, err = o.openStore(ctx); err != nil {
		return err
	}
	result, err := a.Rebuild(ctx)
	for _, problem := range result.Problems {
		command.PrintErrln(problem)
	}
	if err != nil {
		return err
	}
	if result.Added+result.Updated+result.Unchanged == 0 {
		command.PrintErrln("The store has no matches. Are --storage and --data those of the service?")
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%d added, %d updated and %d unchanged in %s\n",
		result.Added, result.Updated, result.Unchanged, o.catalogName())
	if err == nil && len(result.Problems) > 0 {
		err = fmt.Errorf("problems in the store: %d", len(result.Problems))
	}
	return err
}
