package main

import (
	"context"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func watchCommand() *cobra.Command {
	var request mvdv1.WatchMatchesRequest
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print what happens to matches, until interrupted",
		Long:  "Print a line for each thing that happens to a match: time, cursor, event, server and match.",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&request.Cursor, "cursor", "", "go on after the event with this `cursor`; 0 is from the oldest kept")
	cmd.Flags().StringVar(&request.ServerId, "server", "", "only on the server with this `id`")

	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		for e, err := range c.Watch(ctx, &request) {
			switch m := e.GetMatch(); {
			case ctx.Err() != nil:
				return nil
			case err != nil:
			case m == nil:
				c.notef("watching from cursor %s", e.GetCursor())
			default:
				event := enumWord(e.GetEvent(), "MATCH_EVENT_")
				err = c.result(e, []string{localTime(e.GetTime()), e.GetCursor(), event, m.GetServerId(), m.GetMatchId()})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
