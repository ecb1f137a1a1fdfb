package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func streamCommand() *cobra.Command {
	var o playback.Options
	cmd := &cobra.Command{
		Use:   "stream FILE --server ID [--match ID] [--speed N]",
		Short: "Play a file into the service as a game server would",
		Long: `Play a file into the service as a game server would.

With --match it records exactly the file's frames as that match, rides out
outages, and ends once the match is stored. Without it, it only streams, for a
bot to start and stop matches.`,
		Args: cobra.ExactArgs(1),
	}
	in, flags := addInput(cmd), cmd.Flags()
	flags.StringVar(&o.ServerID, "server", "", "the game server's `id`")
	flags.StringVar(&o.MatchID, "match", "", "record the file as the match with this `id`")
	flags.Float64Var(&o.Speed, "speed", 1, "times real speed; 0 is as fast as the service takes it")
	flags.BoolVar(&o.WholeFrames, "whole-frames", false, "send every slot in each frame, not only what changed")
	flags.DurationVar(&o.ConnectLimit, "connect-timeout", 30*time.Second, "how long the service may take to answer for the first time")
	o.Labels = addLabels(cmd, "a label for the match")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		switch {
		case o.ServerID == "":
			return usagef("--server is needed")
		case o.Speed < 0 || math.IsNaN(o.Speed):
			return usagef("--speed must be 0 or more")
		case o.MatchID == "" && (flags.Changed("match") || len(o.Labels) > 0):
			return usagef("--match needs an id, and --label needs --match")
		}
		return in.match(args[0], func(recordings []demofile.Recording) error { return c.stream(ctx, recordings, o) })
	})
}

// namedSource names its file in its errors.
type namedSource struct {
	demo.Source
	name string
}

func (s namedSource) Next(into *demo.Frame) error {
	err := s.Source.Next(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return err
}

func (c *call) stream(ctx context.Context, recordings []demofile.Recording, o playback.Options) error {
	var maps []demo.Source
	var total int
	err := eachOf(recordings, func(r demofile.Recording) error {
		src, err := demo.NewSource(r, r.Size())
		if reader, ok := src.(*demo.Reader); ok && c.terminal() {
			if summary, err := reader.Summary(); err == nil {
				total += summary.Frames
			}
		}
		maps = append(maps, namedSource{src, r.Name})
		return err
	})
	if err != nil {
		return err
	}
	bar := c.progress("frames", int64(total), false)
	o.OnFrame = func(*demo.Frame) { bar.add(1) }
	o.OnNotice = func(notice string) { c.notef("%s", notice) }
	o.OnOutage = func(err error) {
		if err == nil {
			c.notef("connected")
		} else {
			c.notef("trying again: %v", c.explain(err))
		}
	}
	result, err := playback.PlayMaps(ctx, c.Client, maps, o)
	bar.end()
	if err != nil {
		return err
	}
	line := fmt.Sprintf("sent %d frames", result.Frames)
	if result.Match != nil {
		line = fmt.Sprintf("stored %d frames as %s", result.Frames, result.Match.GetMatchId())
	}
	return c.result(&mvdv1.GetMatchResponse{Match: result.Match}, []string{line})
}
