package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Check that recordings are whole",
		Long: `Check that recordings are whole.

Every frame is decoded, and the index, checksums and state hashes are worked out
again. Pauses, restarts and declared gaps are listed, and are no failure.`,
		Args: cobra.MinimumNArgs(1),
	}
	in := addInput(cmd)
	in.handlesDamage = true

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var failures []error
		for _, path := range paths {
			failures = append(failures, in.each(path, func(r demofile.Recording) error {
				if r.Damage != nil {
					return r.Damage
				}
				report, err := demo.Verify(r, r.Size())
				if err != nil {
					return err
				}
				return printReport(consoleOf(cmd), r.Name, &report)
			}))
			if cmd.Context().Err() != nil {
				break
			}
		}
		return errors.Join(failures...)
	}
	return cmd
}

func printReport(c console, path string, r *demo.Report) error {
	line := fmt.Sprintf("%s: ok, %d frames in %s", path, r.Summary.Frames, text.Clock(r.Summary.Duration))
	if !r.HasTrailer {
		line += " (the file has no checksums of its frames)"
	}
	rows := [][]string{{line}}
	for _, note := range r.Notes {
		rows = append(rows, []string{"  " + note.String()})
	}
	return c.table(rows...)
}
