package main

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/demo/export"
)

func convertCommand() *cobra.Command {
	var o export.Options
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Make a clip, a public copy, a player's view or another format",
		Long: `Make a clip, a public copy, a player's view or another format.

IN is a .mvd, .tvd, .q3raw or .q3raw.zst. The extension of OUT chooses what is made:

  .mvd     every player, with an index, checksums and a summary
  .tvd     every player, for Trinity's clients
  .dm_68   one player's view, for Quake 3
  .dm_71   one player's view, for OpenArena
  .csv     one player's view angles and position, a line a frame`,
		Example: "  mvd convert final.mvd frag.dm_68 --player Sarge --from 1:30 --to 1:45",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.Format, err = export.ParseFormat(filepath.Ext(args[1])); err == nil {
				err = o.Validate()
			}
			if err != nil {
				return usagef("%w", err)
			}
			err = transform(cmd.Context(), args[0], args[1], func(w io.Writer, file io.ReaderAt, size int64) error {
				return export.Write(cmd.Context(), w, file, size, o)
			})
			if errors.Is(err, export.ErrOptions) && o.Format.OnePlayer() && o.Player == "" {
				return usagef("--player is missing: %w", err)
			}
			return err
		},
	}
	addRange(cmd, &o.From, &o.To)
	cmd.Flags().StringVar(&o.Player, "player", "", "whose view: a `slot or name`")
	cmd.Flags().BoolVar(&o.Public, "public", false, "leave out team chat, tells, GUIDs and addresses")
	return cmd
}
