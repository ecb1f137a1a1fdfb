package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
)

// fileCommands returns the commands that need no service.
func fileCommands() []*cobra.Command {
	commands := []*cobra.Command{infoCommand(), verifyCommand(), dumpCommand(), convertCommand(), repairCommand(), statsCommand()}
	for _, c := range commands {
		c.ValidArgsFunction = cobra.FixedCompletions([]string{"mvd", "tvd", "q3raw", "zst"}, cobra.ShellCompDirectiveFilterFileExt)
	}
	return commands
}

func consoleOf(cmd *cobra.Command) console {
	return console{out: cmd.OutOrStdout(), err: cmd.ErrOrStderr()}
}

// withFile lets work read a file until ctx is done, and names the file in its error.
func withFile(ctx context.Context, path string, work func(file io.ReaderAt, size int64) error) error {
	file, size, err := demofile.OpenBytes(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	switch err := work(file, size); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("interrupted")
	default:
		return fmt.Errorf("%s: %w", path, err)
	}
}

// transform makes the file out from the file in, which it never touches.
func transform(ctx context.Context, in, out string, work func(w io.Writer, file io.ReaderAt, size int64) error) error {
	a, errIn := os.Stat(in)
	b, errOut := os.Stat(out)
	if errIn == nil && errOut == nil && os.SameFile(a, b) {
		return usagef("%s and %s are the same file", in, out)
	}
	return demofile.Write(out, func(w *os.File) error {
		return withFile(ctx, in, func(file io.ReaderAt, size int64) error { return work(w, file, size) })
	})
}

// addRange adds --from and --to.
func addRange(cmd *cobra.Command, from, to *time.Duration) {
	cmd.Flags().Func("from", "begin at this elapsed `time` (90s, 1:30)", func(value string) (err error) {
		*from, err = export.ParseTime(value)
		return err
	})
	cmd.Flags().Func("to", "end at this elapsed `time`", func(value string) (err error) {
		*to, err = export.ParseTime(value)
		*to = max(*to, 1) // 0 would mean the end, and not the first frame
		return err
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *to != 0 && *to < *from {
			return errors.New("--to is before --from")
		}
		return nil
	}
}

func printJSON(w io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s\n", text.PrintableJSON(data))
	return err
}
