package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

const rolePrefix = "ROLE_"

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Make, list and revoke tokens"}
	cmd.AddCommand(createTokenCommand(), listTokensCommand(), revokeTokenCommand())
	return cmd
}

func createTokenCommand() *cobra.Command {
	var request mvdv1.CreateTokenRequest
	var role string
	cmd := &cobra.Command{
		Use:   "create --role ROLE [--server ID] [--delay TIME] [--name NAME]",
		Short: "Make a token, and print its secret",
		Long: `Make a token, and print its secret, which is never shown again.

The first token must be an admin's. From then on, every call needs a token.`,
		Args: cobra.NoArgs,
	}
	roles := enumWords(rolePrefix, mvdv1.Role_value)
	cmd.Flags().StringVar(&role, "role", "", "its `role`: "+strings.Join(roles, ", "))
	cmd.Flags().StringVar(&request.ServerId, "server", "", "for the role server, the game server's `id`")
	cmd.Flags().Var(delayFlag(&request.Delay), "delay", "for the role reader, how far behind the play it is kept (default the live delay)")
	cmd.Flags().StringVar(&request.Name, "name", "", "a `name` to know it by")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(roles, cobra.ShellCompDirectiveNoFileComp)))

	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		value, err := enumValue("role", role, rolePrefix, mvdv1.Role_value)
		if err != nil {
			return err
		}
		request.Role = mvdv1.Role(value)
		if (request.GetRole() == mvdv1.Role_ROLE_SERVER) != (request.GetServerId() != "") {
			return usagef("--role server needs --server, and no other role takes it")
		}
		reply, err := c.CreateToken(ctx, &request)
		if err != nil {
			return err
		}
		c.notef("made token %s; its secret is shown only this once", reply.GetToken().GetTokenId())
		return c.result(reply, []string{reply.GetSecret()})
	})
}

func listTokensCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Args: cobra.NoArgs}
	return remote(cmd, func(ctx context.Context, c *call, _ []string) error {
		reply, err := c.ListTokens(ctx, &mvdv1.ListTokensRequest{})
		if err != nil {
			return err
		}
		return c.result(reply, describeTokens(reply.GetTokens()...)...)
	})
}

func revokeTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke TOKEN-ID", Short: "End a token's access, and its open streams", Args: cobra.ExactArgs(1)}
	return remote(cmd, func(ctx context.Context, c *call, args []string) error {
		reply, err := c.RevokeToken(ctx, &mvdv1.RevokeTokenRequest{TokenId: args[0]})
		if err != nil {
			return err
		}
		return c.result(reply, describeTokens(reply.GetToken())...)
	})
}

func describeTokens(tokens ...*mvdv1.Token) [][]string {
	rows := [][]string{{"ID", "ROLE", "SERVER", "NAME", "CREATED", "REVOKED", "DELAY"}}
	for _, t := range tokens {
		rows = append(rows, []string{
			t.GetTokenId(), enumWord(t.GetRole(), rolePrefix), t.GetServerId(), t.GetName(),
			localTime(t.GetCreateTime()), localTime(t.GetRevokeTime()), delayText(t.GetDelay()),
		})
	}
	return rows
}
