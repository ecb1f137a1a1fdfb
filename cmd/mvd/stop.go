package main

import (
	"context"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func stopCommand() *cobra.Command {
	var discard, wait bool
	cmd := &cobra.Command{Use: "stop MATCH", Short: "Stop recording a match, and print its state", Args: cobra.ExactArgs(1)}
	cmd.Flags().BoolVar(&discard, "discard", false, "keep nothing of it")
	cmd.Flags().BoolVar(&wait, "wait", false, "end only once it is stored")
	cmd.MarkFlagsMutuallyExclusive("discard", "wait")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.StopMatch(ctx, &mvdv1.StopMatchRequest{MatchId: args[0], Discard: discard})
		if err == nil && wait {
			reply.Match, err = c.WaitStored(ctx, args[0])
		}
		if err != nil {
			return err
		}
		return c.result(reply, []string{stateWord(reply.GetMatch())})
	})
}
