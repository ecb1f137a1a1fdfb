package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func serversCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "servers", Short: "List the game servers", Args: cobra.NoArgs}
	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		reply, err := c.ListServers(ctx, &mvdv1.ListServersRequest{})
		if err != nil {
			return err
		}
		rows := [][]string{{"SERVER", "LINK", "MAP", "PLAYERS", "LAST FRAME", "BACKLOG", "LOST", "MATCH"}}
		for _, s := range reply.GetServers() {
			link, lastFrame := "connected", ""
			if !s.GetConnected() {
				link = "away since " + localTime(s.GetLastSeenTime())
			}
			if age := s.GetLastFrameAge(); age != nil {
				lastFrame = age.AsDuration().Round(100*time.Millisecond).String() + " ago"
			}
			rows = append(rows, []string{
				s.GetServerId(), link, s.GetMap(), fmt.Sprint(len(s.GetPlayers())), lastFrame,
				fmt.Sprint(s.GetBacklog()), fmt.Sprint(s.GetLostFrames()), s.GetMatchId(),
			})
		}
		return c.result(reply, rows...)
	})
}
