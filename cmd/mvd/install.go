package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/install"
)

func installCommand() *cobra.Command {
	var settings install.Settings
	var tapFiles []string
	cmd := &cobra.Command{
		Use:   "install DIR [--addr ADDRESS] [--server ID] [--token-file FILE] [--tls]",
		Short: "Put the tap and its settings into a mod's folder",
		Long: `Put the tap and its settings into a mod's folder, and print the line that
turns recording on. Run it on the game server's machine, as the game's user.

It is safe while the server runs. A native game of the mod's own is kept, as
NAME.real.so. Neither rcon nor the mod can change the settings.

Run it once for each server that shares the folder. To change a setting, run it
again with all of them. With no settings, it only replaces the tap.`,
		Example:           "  mvd install ~/.q3a/cpma --addr mvd.example.org --tls --server eu-1 --token-file ~/eu-1.token",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	// No MVD_ variable is read: the shell's token is likely an admin's, which no game server should have.
	flags := cmd.Flags()
	flags.StringVar(&settings.Addr, "addr", defaultAddr, "the service's gRPC `address`, or several with commas")
	flags.StringVar(&settings.Server, "server", "", "this game server's `id` (default HOSTNAME:net_port)")
	flags.StringVar(&settings.TokenFile, "token-file", "", "the `file` with this server's token, outside the game's folders")
	flags.BoolVar(&settings.TLS, "tls", false, "connect with TLS")
	flags.StringVar(&settings.CAFile, "ca", "", "a PEM `file` of certificates to trust; implies --tls")
	flags.StringVar(&settings.Spill, "spill", "", "a `folder` for frames during an outage (default: in ~/.local/state/mvd-spill)")
	flags.StringArrayVar(&tapFiles, "tap", nil, "the tap's `file`; may be repeated (default: those that came with mvd)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return runInstall(cmd, args[0], &settings, tapFiles)
	}
	return cmd
}

func runInstall(cmd *cobra.Command, dir string, settings *install.Settings, tapFiles []string) error {
	if runtime.GOOS != "linux" {
		return errors.New("install runs on the game server, under Linux; docs/game-server.md says how to install over FTP")
	}
	folder, err := install.ModFolder(dir)
	if err != nil {
		return err
	}
	plan, err := planTaps(folder, tapFiles)
	if err != nil {
		return err
	}

	c, configs := consoleOf(cmd), install.Configs(folder)
	hasConfig := slices.Contains(configs, settings.Config())
	hasSettings := slices.ContainsFunc([]string{"addr", "token-file", "tls", "ca", "spill"}, cmd.Flags().Changed)
	switch {
	case !hasSettings && settings.Server == "" && len(configs) > 0:
		c.notef("kept the settings")
	case hasConfig && !cmd.Flags().Changed("addr"):
		// They are not read back from the cfg, which the mod could have changed.
		return usagef("this would replace %s, so give --addr and its other settings again, or no settings at all", settings.Config())
	default:
		if err := writeSettings(c, folder, settings); err != nil {
			return err
		}
		configs = []string{settings.Config()}
	}
	if err := placeTaps(c, plan); err != nil {
		return err
	}

	c.notef("A server that already runs the tap keeps its old tap and settings until it is started again.")
	c.notef("The server's cfg needs this line, just before its first map command:")
	var lines [][]string
	for _, name := range configs {
		lines = append(lines, []string{"exec " + name})
	}
	return c.table(lines...)
}

func planTaps(folder string, tapFiles []string) ([]install.Placement, error) {
	if len(tapFiles) == 0 {
		program, err := os.Executable()
		if err != nil {
			return nil, err
		}
		if tapFiles = install.FindTaps(program); len(tapFiles) == 0 {
			return nil, fmt.Errorf("no tap came with %s; run the mvd of a release archive, or give --tap", program)
		}
	}
	taps, err := install.ReadTaps(tapFiles)
	if err != nil {
		return nil, err
	}
	return taps.Plan(folder)
}

func placeTaps(c console, plan []install.Placement) error {
	for _, p := range plan {
		if err := p.Apply(); err != nil {
			return err
		}
		if p.OlderGame != "" {
			c.notef("kept the mod's earlier game as %s", p.OlderGame)
		}
		if p.Game != "" {
			c.notef("kept the mod's own game as %s", p.Game)
		}
		c.notef("put the tap in %s", p.Path)
	}
	return nil
}

func writeSettings(c console, folder string, s *install.Settings) error {
	if err := s.Complete(); err != nil {
		return usagef("%w", err)
	}
	if err := s.Check(folder); err != nil {
		return err
	}
	if err := s.Write(folder); err != nil {
		return err
	}
	link := "without TLS"
	if s.TLS {
		link = "with TLS"
	}
	c.notef("wrote %s", filepath.Join(folder, s.Config()))
	c.notef("  service: %s, %s", s.Addr, link)
	c.notef("  id:      %s", cmp.Or(s.Server, "HOSTNAME:net_port"))
	c.notef("  token:   %s", cmp.Or(s.TokenFile, "none"))
	c.notef("  spill:   %s", s.Spill)
	if s.TokenFile != "" {
		c.notef("wrote %s, which ties the token to that service", s.FixedFile())
	}
	if s.TokenFile != "" && !s.TLS {
		c.notef("warning: without --tls, anyone on the way to the service can read the token")
	}
	if os.Geteuid() == 0 {
		c.notef("warning: you are root; if the game runs as another user, give that user the token file and the spill folder")
	}
	return nil
}
