package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
)

func verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify FILE...",
		Short: "Check that recordings are whole",
		Long: `Check that recordings are whole.

Every frame is decoded, and the index, checksums and state hashes are worked out
again. Pauses, restarts and declared gaps are listed, and are no failure.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var failures []error
			for _, path := range paths {
				failures = append(failures, withFile(cmd.Context(), path, func(file io.ReaderAt, size int64) error {
					report, err := demo.Verify(file, size)
					if err != nil {
						return err
					}
					return printReport(consoleOf(cmd), path, &report)
				}))
				if cmd.Context().Err() != nil {
					break
				}
			}
			return errors.Join(failures...)
		},
	}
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
