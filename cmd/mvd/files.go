package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/text"
)

// fileCommands returns the commands that need no service to work on a file.
func fileCommands() []*cobra.Command {
	commands := []*cobra.Command{infoCommand(), verifyCommand(), dumpCommand(), convertCommand(), repairCommand(), statsCommand(), highlightsCommand()}
	for _, c := range commands {
		c.ValidArgsFunction = cobra.FixedCompletions(strings.Fields("mvd mvdz tvd q3raw dm_66 dm_67 dm_68 dm_71 urtdemo gz zst zip"), cobra.ShellCompDirectiveFilterFileExt)
	}
	return commands
}

func consoleOf(cmd *cobra.Command) console {
	return console{out: cmd.OutOrStdout(), err: cmd.ErrOrStderr()}
}

// numbered returns the path of the i'th file of several, counted from 0: "final.mvd", "final-2.mvd" and so on.
func numbered(first string, i int) string {
	if i == 0 {
		return first
	}
	extension := filepath.Ext(first)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(first, extension), i+1, extension)
}

// outputs are the files that are made from one input file, which is never touched.
type outputs struct {
	input, first string
	count        int // of the files written
}

// write makes the next file, and returns its path.
func (o *outputs) write(fill func(io.Writer) error) (string, error) {
	path := numbered(o.first, o.count)
	in, errIn := os.Stat(o.input)
	out, errOut := os.Stat(path)
	if errIn == nil && errOut == nil && os.SameFile(in, out) {
		return "", usagef("%s and %s are the same file", o.input, path)
	}
	if err := demofile.Write(path, func(w *os.File) error { return fill(w) }); err != nil {
		return "", err
	}
	o.count++
	return path, nil
}

const gameUsage = "only the game with this `number`; --from and --to are then times on its clock"

// addGame adds --game.
func addGame(cmd *cobra.Command, game *int) {
	cmd.Flags().Func("game", gameUsage, setNumber(game))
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
