package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func startCommand() *cobra.Command {
	var request mvdv1.StartMatchRequest
	var preRoll time.Duration
	cmd := &cobra.Command{
		Use:   "start [MATCH] --server ID",
		Short: "Start recording a match, and print its id",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.ServerId, "server", "", "the game server's `id`")
	flags.StringVar(&request.MatchId, "match", "", "the match's `id`, in place of MATCH (default made from the server and the time)")
	flags.DurationVar(&preRoll, "pre-roll", 0, "how far back to begin (default the service's)")
	request.Labels = addLabels(cmd, "a label for the match")
	teams := addTeams(cmd)

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		switch {
		case request.GetServerId() == "":
			return usagef("--server is needed")
		case len(args) > 0 && flags.Changed("match"):
			return usagef("give MATCH or --match, not both")
		case len(args) > 0:
			request.MatchId = args[0]
		}
		if flags.Changed("pre-roll") {
			request.PreRoll = durationpb.New(preRoll)
		}
		request.Teams, request.RedSides = teams.given()
		reply, err := c.StartMatch(ctx, &request)
		if err != nil {
			return err
		}
		if warning := reply.GetMatch().GetWarning(); warning != "" {
			c.notef("%s", warning)
		}
		return c.result(reply, []string{reply.GetMatch().GetMatchId()})
	})
}
