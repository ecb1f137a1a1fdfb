package main

import (
	"context"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete MATCH", Short: "Delete a finished match and its files, for good", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.DeleteMatch(ctx, &mvdv1.DeleteMatchRequest{MatchId: args[0]})
		if err != nil {
			return err
		}
		return c.result(reply)
	})
}
