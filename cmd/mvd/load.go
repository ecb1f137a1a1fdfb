package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/clients/go/load"
	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
)

const maxLoadMatches = 100000

func loadCommand() *cobra.Command {
	var o load.Options
	cmd := &cobra.Command{
		Use:   "load FILE --matches N --duration D",
		Short: "Play a file as many game servers at once, and measure the service",
		Long: `Play a file as many game servers at once, each on its own connection, in real
time and in a loop. The matches start one after another and stop together. They
stay in the service, labelled "` + load.Label + `". It fails unless every frame was stored.`,
		Args: cobra.ExactArgs(1),
	}
	in := addInput(cmd)
	cmd.Flags().IntVar(&o.Matches, "matches", 10, "how many servers play")
	cmd.Flags().DurationVar(&o.Duration, "duration", time.Minute, "how long all of them play")
	cmd.Flags().DurationVar(&o.Ramp, "ramp", 0, "the time that the starts are spread over (default a twentieth of --duration, up to 5s)")
	cmd.Flags().DurationVar(&o.Wait, "wait", 5*time.Minute, "how long after the stop the matches may take to be stored")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		if o.Matches < 1 || o.Matches > maxLoadMatches || o.Duration <= 0 || o.Wait <= 0 || o.Ramp < 0 {
			return usagef("--matches must be from 1 to %d, --duration and --wait above 0, and --ramp not below 0", maxLoadMatches)
		}
		return in.one(args[0], func(r demofile.Recording) error { return c.load(ctx, r, o) })
	})
}

func (c *call) load(ctx context.Context, r demofile.Recording, o load.Options) error {
	src, err := demo.NewSource(r, r.Size())
	if err != nil {
		return err
	}
	bar, shown := c.progress("seconds", int64((o.Duration+o.Ramp).Seconds()), false), int64(0)
	o.Addr, o.Client = c.addr, c.options
	o.OnProgress = func(p load.Progress) {
		seconds := int64(min(p.Elapsed, o.Duration+o.Ramp).Seconds())
		bar.add(seconds - shown)
		shown = seconds
	}
	report, err := load.Run(ctx, src, o)
	bar.end()
	if report == nil {
		return err
	}
	return errors.Join(err, c.printLoad(report))
}

func (c *call) printLoad(r *load.Report) error {
	if c.json {
		return json.NewEncoder(c.out).Encode(r)
	}
	return c.table(
		[]string{"label", load.Label + "=" + r.Run},
		[]string{"matches", fmt.Sprintf("%d stored and %d refused, of %d", r.MatchesStored, r.MatchesRefused, r.Matches)},
		[]string{"frames", fmt.Sprintf("%d stored of %d sent, with %d gaps and %d retries", r.FramesStored, r.FramesSent, r.Gaps, r.Retries)},
		[]string{"acknowledged", fmt.Sprintf("median %d ms, 99%% %d ms, longest %d ms", r.AckMedianMS, r.AckP99MS, r.AckMaxMS)},
		[]string{"after the stop", fmt.Sprintf("stored in %d ms; the slowest list took %d ms", r.StoreMS, r.SlowestCallMS)},
	)
}
