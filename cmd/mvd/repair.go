package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
)

func repairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "repair IN OUT",
		Short: "Save what is sound in a cut-off or damaged recording",
		Long: `Save what is sound in a cut-off or damaged recording.

OUT is a .mvd with every frame that can be kept, a new index and a new trailer.
IN is never changed. If something was lost, OUT is still written, and the exit
status is 3.`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format, err := export.ParseFormat(filepath.Ext(args[1])); err == nil && format != export.MVD {
				return usagef("repair writes a .mvd, which mvd convert can then make into a .%s", format)
			}
			var r demo.Repaired
			err := transform(cmd.Context(), args[0], args[1], func(w io.Writer, file io.ReaderAt, size int64) (err error) {
				r, err = demo.Repair(w, file, size)
				return err
			})
			if err != nil {
				return err
			}
			return printRepair(consoleOf(cmd), args[1], &r)
		},
	}
}

func printRepair(c console, path string, r *demo.Repaired) error {
	rows := [][]string{{fmt.Sprintf("%s: %d frames in %s", path, r.Summary.Frames, text.Clock(r.Summary.Duration))}}
	for _, l := range r.Losses {
		what := fmt.Sprintf("%d bytes at byte %d", l.Size, l.Offset)
		if l.Offset == 0 {
			what = "the rest"
		} else if l.Size == 0 {
			what = fmt.Sprintf("what followed byte %d", l.Offset)
		}
		rows = append(rows, []string{fmt.Sprintf("  lost %s: %s", what, describeGap(l.Gap))})
	}
	for _, warning := range r.Warnings {
		c.notef("warning: %s", warning)
	}
	switch err := c.table(rows...); {
	case err != nil:
		return err
	case r.HeaderDamaged:
		return fmt.Errorf("%w: the header's checksum was wrong, so its map name or a configstring may be too", errLoss)
	case len(r.Losses) > 0:
		return errLoss
	}
	return nil
}
