// Command mvd reads, checks and converts recordings, and controls the service that makes them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/text"
	"github.com/q3mvd/mvd/internal/version"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitLoss   = 3
)

// A command's error is a plain failure unless it wraps one of these.
var (
	errUsage = errors.New("wrong usage")
	errLoss  = errors.New("repaired with loss")
)

func usagef(format string, args ...any) error {
	return fmt.Errorf("%w: %w", errUsage, fmt.Errorf(format, args...))
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "mvd",
		Short:         "Read, check and convert Quake 3 multi-view demos, and control their recorder",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "Files:", fileCommands())
	addGroup(root, "The service:", remoteCommands())
	addGroup(root, "Watching in the game:", []*cobra.Command{tvCommand()})
	addGroup(root, "Game servers:", []*cobra.Command{installCommand()})
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, c := range commands {
		c.GroupID = title
		root.AddCommand(c)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd(args...)
	began := false
	watch(root, &began)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	printError(stderr, err)
	switch {
	case !began || errors.Is(err, errUsage):
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case errors.Is(err, errLoss):
		return exitLoss
	case cmd.Name() != "repair" && (errors.Is(err, demo.ErrTruncated) || errors.Is(err, demo.ErrCorrupt) || errors.Is(err, demo.ErrChecksum)):
		fmt.Fprintln(stderr, "Run 'mvd repair IN OUT' to save what is sound.")
	}
	return exitFailed
}

// watch notes when a command begins, since any error before that is one of usage.
func watch(cmd *cobra.Command, began *bool) {
	for _, sub := range cmd.Commands() {
		watch(sub, began)
	}
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*began = true
			return work(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		cmd.RunE = needSubcommand
	}
}

func needSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q for %q", args[0], cmd.CommandPath())
	}
	fmt.Fprintln(cmd.ErrOrStderr(), cmd.UsageString())
	return errors.New("a command is needed")
}

// printError keeps game text and file names in an error from steering the terminal.
func printError(w io.Writer, err error) {
	fmt.Fprint(w, "mvd: ")
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(w, text.Printable(strings.ReplaceAll(line, "\t", "  ")))
	}
}
