package main

import (
	"context"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/cmd/internal/settings"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func linkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "link", Short: "Make, list and revoke links that open one match with no token"}
	cmd.AddCommand(createLinkCommand(), listLinksCommand(), revokeLinkCommand())
	return cmd
}

func createLinkCommand() *cobra.Command {
	var request mvdv1.CreateLinkRequest
	cmd := &cobra.Command{
		Use:   "create MATCH [--overlay] [--delay TIME] [--name NAME]",
		Short: "Print a link to a match's page, or to its overlay",
		Long: `Print a link to a match's page as a reader sees it, or to its overlay for a
streaming program. It works until it is revoked, or the token that made it is.`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&request.Overlay, "overlay", false, "link to the overlay, and to nothing else")
	cmd.Flags().Var(delayFlag(&request.Delay), "delay", "how far behind the play it stays (default the live delay, or a reader's own)")
	cmd.Flags().StringVar(&request.Name, "name", "", "a `name` for whom it is for")

	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		request.MatchId = args[0]
		reply, err := c.CreateLink(ctx, &request)
		if err != nil {
			return err
		}
		c.notef("link %s stays %v behind the play", reply.GetLink().GetLinkId(), reply.GetLink().GetDelay().AsDuration())
		return c.result(reply.GetLink(), []string{reply.GetLink().GetUrl()})
	})
}

func listLinksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list MATCH", Short: "List a match's links", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.ListLinks(ctx, &mvdv1.ListLinksRequest{MatchId: args[0]})
		if err != nil {
			return err
		}
		return c.result(reply, describeLinks(reply.GetLinks()...)...)
	})
}

// linkInURL finds a link's id in its address.
var linkInURL = regexp.MustCompile(`(?:/guest/|[?&]link=)(\w+)-`)

func revokeLinkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke LINK-ID|URL", Short: "End a link, also for those who have it open", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		id := args[0]
		if found := linkInURL.FindStringSubmatch(id); found != nil {
			id = found[1]
		}
		reply, err := c.RevokeLink(ctx, &mvdv1.RevokeLinkRequest{LinkId: id})
		if err != nil {
			return err
		}
		return c.result(reply.GetLink(), describeLinks(reply.GetLink())...)
	})
}

func describeLinks(links ...*mvdv1.Link) [][]string {
	rows := [][]string{{"ID", "OPENS", "DELAY", "NAME", "CREATED", "URL"}}
	for _, l := range links {
		opens, address := "page", l.GetUrl()
		if l.GetOverlay() {
			opens = "overlay"
		}
		if address == "" {
			address = "revoked"
		}
		rows = append(rows, []string{l.GetLinkId(), opens, delayText(l.GetDelay()), l.GetName(), localTime(l.GetCreateTime()), address})
	}
	return rows
}

// delayFlag leaves the field absent unless the flag is given, since no delay is not the default.
func delayFlag(field **durationpb.Duration) pflag.Value {
	return settings.One(field, "TIME", "", func(text string) (*durationpb.Duration, error) {
		delay, err := settings.ParseDuration(text)
		return durationpb.New(delay), err
	})
}

func delayText(delay *durationpb.Duration) string {
	if delay == nil {
		return ""
	}
	return delay.AsDuration().String()
}
