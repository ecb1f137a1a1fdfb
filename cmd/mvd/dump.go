package main

import (
	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo/export"
)

func dumpCommand() *cobra.Command {
	var o export.DumpOptions
	cmd := &cobra.Command{
		Use:     "dump FILE",
		Short:   "Print each frame's decoded state as a line of JSON",
		Example: `  mvd dump final.mvd --from 1:30 --to 1:31 | jq '.players[] | {name, "origin[0]"}'`,
		Args:    cobra.ExactArgs(1),
	}
	in := addInput(cmd)
	addGame(cmd, &o.Game)
	addRange(cmd, &o.From, &o.To)
	cmd.Flags().BoolVar(&o.AllConfigstrings, "all-configstrings", false, "list every configstring in each line, not only the changes")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return in.one(args[0], func(r demofile.Recording) error {
			return export.Dump(cmd.Context(), cmd.OutOrStdout(), r, r.Size(), o)
		})
	}
	return cmd
}
