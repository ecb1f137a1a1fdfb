package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/export"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
)

const baseq3Usage = "make a .dm_71 for ioquake3 with Quake 3 or OSP, and not for OpenArena"

func convertCommand() *cobra.Command {
	var o export.Options
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Make a clip, a public copy, a player's view or another format",
		Long: `Make a clip, a public copy, a player's view or another format.

IN is a .mvd, a .mvdz, a .tvd, a client's demo or a raw capture, also as .gz,
.zst or in a .zip. The extension of OUT chooses what is made:

  .mvd      every player, with an index, checksums and a summary
  .mvdz     the same in a sixth of the size; it converts back byte for byte
  .tvd      every player, for Trinity's clients
  .dm_68    one player's view, for Quake 3
  .dm_71    one player's view, for OpenArena, or with --baseq3 for ioquake3
  .urtdemo  one player's view, for Urban Terror
  .csv      one player's view angles and position, a line a frame

A demo with several maps gives OUT, then OUT-2 and so on.`,
		Example: "  mvd convert final.mvd frag.dm_68 --player Sarge --game 2 --from 1:30 --to 1:45",
		Args:    cobra.ExactArgs(2),
	}
	in := addInput(cmd)
	addRange(cmd, &o.From, &o.To)
	addGame(cmd, &o.Game)
	cmd.Flags().StringVar(&o.Player, "player", "", "whose view: a `slot or name`")
	cmd.Flags().BoolVar(&o.Public, "public", false, "leave out team chat, tells, GUIDs and addresses")
	cmd.Flags().BoolVar(&o.Baseq3, "baseq3", false, baseq3Usage)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Format, err = export.ParseFormat(filepath.Ext(args[1])); err == nil {
			err = o.Validate()
		}
		if err != nil {
			return usagef("%w", err)
		}
		err = in.match(args[0], func(recordings []demofile.Recording) error {
			return convert(cmd, recordings, &outputs{input: args[0], first: args[1]}, o)
		})
		if errors.Is(err, export.ErrNeedsPlayer) {
			return usagef("--player is missing: %w", err)
		}
		return err
	}
	return cmd
}

// convert writes a file for each recording, or with a player for each that the player played in.
func convert(cmd *cobra.Command, recordings []demofile.Recording, out *outputs, o export.Options) error {
	c, several := consoleOf(cmd), len(recordings) > 1
	if several && (o.From != 0 || o.To != 0 || o.Game != 0) {
		return usagef("%s has %d recordings: choose one with --recording", out.input, len(recordings))
	}
	var appearances []export.Appearance
	if several && o.Player != "" {
		appearances = export.Follow(playersOf(recordings, o.Public), o.Player)
	}
	followed := export.Appears(appearances)
	err := eachOf(recordings, func(r demofile.Recording) error {
		path, err := out.write(func(w io.Writer) error {
			o := o
			if followed {
				a := appearances[r.Number-recordings[0].Number]
				if err := a.Check(o.Player); err != nil {
					return err
				}
				o.Player = a.Player
			}
			return export.Write(cmd.Context(), w, r, r.Size(), o)
		})
		switch {
		case followed && (errors.Is(err, export.ErrAbsent) || errors.Is(err, export.ErrNotInView)):
			c.notef("%s is left out: %v", r.Name, err)
			return nil
		case err == nil && several:
			_, err = fmt.Fprintln(c.out, path)
		}
		return err
	})
	if err == nil && out.count == 0 {
		return fmt.Errorf("no recording has a view of player %q", o.Player)
	}
	return err
}

// playersOf returns the players of each recording, as far as that can be read.
func playersOf(recordings []demofile.Recording, onlyPublic bool) [][]stats.Player {
	series := make([][]stats.Player, len(recordings))
	for i, r := range recordings {
		src, err := demo.NewSource(r, r.Size())
		if err != nil {
			continue
		} else if onlyPublic {
			src = public.Source(src)
		}
		collector := stats.NewCollector(src.Header())
		_ = demo.Each(src, func(f *demo.Frame) error { collector.Add(f); return nil }) // converting it reports the damage
		series[i] = collector.Stats().Players
	}
	return series
}
