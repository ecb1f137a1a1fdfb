// Command mvd-server records Quake 3 matches from game servers, stores them and serves them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/internal/version"
)

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// failure is an error in doing what was asked. Any other is in how it was asked.
type failure struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "mvd-server:", err)
	if errors.As(err, new(failure)) {
		os.Exit(exitFailed)
	}
	os.Exit(exitUsage)
}

func rootCommand() *cobra.Command {
	o := defaultOptions()
	root := &cobra.Command{
		Use:   "mvd-server",
		Short: "Record Quake 3 matches from game servers, store them and serve them",
		Long: `mvd-server records Quake 3 matches from game servers, stores them and serves them.

With no flags it runs on loopback and keeps everything under ./mvd-data. Each
flag is also a variable and a key of the config file: --pre-roll, MVD_PRE_ROLL
and pre-roll, in that order of precedence.`,
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          o.then(serve),
	}
	root.SetFlagErrorFunc(flagError)
	root.Flags().SortFlags = false
	o.register(root.Flags())
	for _, command := range []*cobra.Command{backupCommand(o), restoreCommand(o), rebuildCommand(o), tokenCommand(o)} {
		for _, name := range []string{"config", "data", "database", "storage"} {
			command.Flags().AddFlag(root.Flags().Lookup(name))
		}
		root.AddCommand(command)
	}
	return root
}
