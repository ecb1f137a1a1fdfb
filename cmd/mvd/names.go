package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/demo/text"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func namesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "names", Short: "Say which players' names are one person's"}
	cmd.AddCommand(mergeNamesCommand(), splitNameCommand(), listNamesCommand())
	return cmd
}

func mergeNamesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge NAME OTHER...",
		Short: "Count several names as one person in totals, who is shown as NAME",
		Long: `Count several names as one person in totals, who is shown as NAME.

Give whole names. Colour codes and letter case do not matter. Put -- before
names that begin with a hyphen. No match changes, and "mvd names split" undoes it.`,
		Example: "  mvd names merge Sarge '[TAG]Sarge' sarge2",
		Args:    cobra.MinimumNArgs(2),
	}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		var unknown []string
		for i, name := range args {
			args[i] = text.UTF8(name)
			found, err := c.ListMatches(ctx, &mvdv1.ListMatchesRequest{Player: strings.TrimSpace(args[i]), PageSize: 1})
			if err == nil && len(found.GetMatches()) == 0 { // the merge reports a bad name or a failing service
				unknown = append(unknown, name)
			}
		}
		reply, err := c.MergeNames(ctx, &mvdv1.MergeNamesRequest{Name: args[0], OtherNames: args[1:]})
		if err != nil {
			return err
		}
		for _, name := range unknown {
			c.notef("no match has a player called %q so far", name)
		}
		return c.result(reply, describePeople(reply.GetPerson())...)
	})
}

func splitNameCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "split NAME", Short: "Make a merged name a person of its own again", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.SplitName(ctx, &mvdv1.SplitNameRequest{Name: text.UTF8(args[0])})
		if err != nil {
			return err
		}
		return c.result(reply)
	})
}

func listNamesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the people who have several names", Args: cobra.NoArgs}
	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		reply, err := c.ListNames(ctx, &mvdv1.ListNamesRequest{})
		if err != nil {
			return err
		}
		return c.result(reply, describePeople(reply.GetPeople()...)...)
	})
}

func describePeople(people ...*mvdv1.Person) [][]string {
	rows := [][]string{{"NAME", "OTHER NAMES"}}
	for _, p := range people {
		rows = append(rows, []string{p.GetName(), strings.Join(p.GetOtherNames(), ", ")})
	}
	return rows
}
