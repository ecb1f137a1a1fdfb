package main

import (
	"context"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func updateCommand() *cobra.Command {
	var request mvdv1.UpdateMatchRequest
	var hold bool
	cmd := &cobra.Command{Use: "update MATCH", Short: "Change a match's labels, its hold or its teams", Args: cobra.ExactArgs(1)}
	request.Labels = addLabels(cmd, "a label to add or replace")
	cmd.Flags().StringArrayVar(&request.RemoveLabels, "remove-label", nil, "the `key` of a label to remove; may be repeated")
	cmd.Flags().BoolVar(&hold, "hold", false, "keep the match from being deleted; --hold=false ends that")
	teams := addTeams(cmd)
	cmd.MarkFlagsOneRequired("label", "remove-label", "hold", "red", "red-on")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		if request.MatchId = args[0]; cmd.Flags().Changed("hold") {
			request.Hold = &hold
		}
		request.Teams, request.RedSides = teams.given()
		reply, err := c.UpdateMatch(ctx, &request)
		if err != nil {
			return err
		}
		return c.result(reply, describeMatch(reply.GetMatch())...)
	})
}
