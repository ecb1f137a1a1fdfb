package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
)

func repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair IN OUT",
		Short: "Save what is sound in a cut-off or damaged recording",
		Long: `Save what is sound in a cut-off or damaged recording.

OUT is a .mvd with every frame that can be kept, a new index and a new trailer.
IN is never changed. If something was lost, OUT is still written, and the exit
status is 3. A demo with several maps gives OUT, then OUT-2 and so on.`,
		Args: cobra.ExactArgs(2),
	}
	in := addInput(cmd)
	in.handlesDamage = true

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if format, err := export.ParseFormat(filepath.Ext(args[1])); err == nil && format != export.MVD {
			return usagef("repair writes a .mvd, which mvd convert can then make into a .%s", format)
		}
		out := &outputs{input: args[0], first: args[1]}
		return in.match(args[0], func(recordings []demofile.Recording) error {
			return repair(consoleOf(cmd), recordings, out)
		})
	}
	return cmd
}

// repair writes a file for each recording. Its error is that of a loss only if every file was written.
func repair(c console, recordings []demofile.Recording, out *outputs) error {
	var loss error
	if damage := recordings[0].Damage; damage != nil {
		loss = fmt.Errorf("%w: %w", errLoss, damage)
	}
	err := eachOf(recordings, func(r demofile.Recording) error {
		var repaired demo.Repaired
		path, err := out.write(func(w io.Writer) (err error) {
			repaired, err = demo.Repair(w, r, r.Size())
			return err
		})
		if err == nil {
			err = printRepair(c, path, &repaired)
		}
		if errors.Is(err, errLoss) {
			loss, err = cmp.Or(loss, err), nil
		}
		return err
	})
	return cmp.Or(err, loss)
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
