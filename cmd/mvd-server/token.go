package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
)

func tokenCommand(o *options) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "token",
		Short: "Make an admin's token: the first, or one in place of a lost one",
		Long: `Makes an admin's token in the catalog itself, and prints its secret. Whoever can
run this has the catalog already, so no port has to be open to strangers first.

From then on every call needs a token, also on a service that is running. Make
the others with "mvd token".`,
		Args: cobra.NoArgs,
		RunE: o.then(func(command *cobra.Command, o *options) (err error) {
			cat, err := o.openCatalog(command.Context())
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, cat.Close()) }()
			t, secret, err := access.CreateToken(command.Context(), cat, catalog.Token{Name: name, Role: catalog.RoleAdmin})
			if err != nil {
				return err
			}
			command.PrintErrf("Made admin token %s in %s. Its secret is shown only now.\n", t.ID, o.catalogName())
			_, err = fmt.Fprintln(command.OutOrStdout(), secret)
			return err
		}),
	}
	command.Flags().StringVar(&name, "name", "admin", "a `NAME` to know the token by")
	return command
}
