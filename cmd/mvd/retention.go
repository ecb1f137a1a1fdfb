package main

import (
	"context"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func retentionCommand() *cobra.Command {
	var request mvdv1.ApplyRetentionRequest
	cmd := &cobra.Command{Use: "retention", Short: "Apply the service's retention rules now, and list what they delete", Args: cobra.NoArgs}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "delete nothing")

	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		reply, err := c.ApplyRetention(ctx, &request)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, id := range reply.GetMatchIds() {
			rows = append(rows, []string{id})
		}
		verb := "deleted"
		if request.GetDryRun() {
			verb = "would delete"
		}
		defer c.notef("%s %d matches, %.1f MB", verb, len(rows), float64(reply.GetSizeBytes())/1e6)
		return c.result(reply, rows...)
	})
}
