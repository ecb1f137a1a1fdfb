package main

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/cmd/mvd/internal/tvsource"
	"github.com/q3mvd/mvd/internal/live/library"
	"github.com/q3mvd/mvd/relay"
)

// tv is one run of the command.
type tv struct {
	cmd          *cobra.Command
	input        *input
	listen       string
	config       relay.Config
	full, public bool
}

func tvCommand() *cobra.Command {
	t := &tv{config: relay.DefaultConfig()}
	t.config.MaxMemory = math.MaxInt32 // there is one match, and the user has chosen it
	t.cmd = &cobra.Command{
		Use:   "tv FILE|MATCH",
		Short: "Let unmodified game clients watch a file or a match, until interrupted",
		Long: "Serve a file, or a live or stored match of the service, to game clients. Each viewer can follow any\n" +
			"player, fly freely, pause and seek. Whoever reaches the address can watch.",
		Args: cobra.ExactArgs(1),
	}
	flags := t.cmd.Flags()
	flags.StringVar(&t.listen, "listen", "127.0.0.1:27970", "the UDP `address` that game clients connect to")
	flags.BoolVar(&t.full, "full", false, "show a match with no delay and with team chat, if the token allows that")
	flags.BoolVar(&t.public, "public", false, "show a file without team chat and other private text")
	flags.Func("max-viewers", fmt.Sprintf("the most viewers at once (`number`; default %d)", t.config.MaxViewers), setNumber(&t.config.MaxViewers))
	flags.Func("max-per-address", fmt.Sprintf("the most viewers from one address (`number`; default %d)", t.config.MaxPerAddress), setNumber(&t.config.MaxPerAddress))
	t.input = addInput(t.cmd)

	serveMatch := remote(t.cmd, t.serveMatch).RunE
	t.cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, _, err := net.SplitHostPort(t.listen); err != nil {
			return usagef("--listen is %q, not HOST:PORT", t.listen)
		}
		if t.full && t.public {
			return usagef("--full does not go with --public")
		}
		if namesFile(args[0]) {
			return t.serveFile(args[0])
		}
		if t.input.number != 0 {
			return usagef("--recording is for a file: in a match, a viewer chooses with /tv map")
		}
		return serveMatch(cmd, args)
	}
	return t.cmd
}

func (t *tv) serveFile(path string) error {
	return t.input.match(path, func(recordings []demofile.Recording) error {
		lib, err := tvsource.File(recordings, t.public)
		if err != nil {
			return err
		}
		return t.serve(t.cmd.Context(), lib)
	})
}

func (t *tv) serveMatch(ctx context.Context, c *call, args []string) error {
	lib, err := tvsource.NewRemote(ctx, c.Client, args[0], t.full)
	if err != nil {
		return neitherFileNorMatch(args[0], err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return lib.Run(ctx) })
	group.Go(func() error { return t.serve(ctx, lib) })
	return group.Wait()
}

func (t *tv) serve(ctx context.Context, lib library.Library) error {
	conn, err := relay.Listen(t.listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	addr := *conn.LocalAddr().(*net.UDPAddr)
	elsewhere := ""
	if addr.IP.IsUnspecified() {
		addr.IP, elsewhere = net.IPv4(127, 0, 0, 1), "On another machine, put this one's address in its place.\n"
	}
	if asJSON, _ := t.cmd.Flags().GetBool("json"); asJSON {
		fmt.Fprintf(t.cmd.OutOrStdout(), "{\"address\":%q}\n", &addr)
	} else {
		fmt.Fprintf(t.cmd.OutOrStdout(), "Start the game, open its console, and type:\n\n  /connect %s\n\n%sIn the game, /tv lists the commands. Ctrl-C stops the relay.\n", &addr, elsewhere)
	}
	return relay.New(conn, lib, t.config, slog.New(slog.NewTextHandler(t.cmd.ErrOrStderr(), nil))).Run(ctx)
}
