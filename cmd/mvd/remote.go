package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	mvdclient "github.com/q3mvd/mvd/clients/go"
)

const defaultAddr = "127.0.0.1:7960"

// remoteCommands returns the commands that talk to the service.
func remoteCommands() []*cobra.Command {
	return []*cobra.Command{
		streamCommand(), startCommand(), stopCommand(), listCommand(), getCommand(), watchCommand(), serversCommand(),
		updateCommand(), resultCommand(), correctCommand(), deleteCommand(), importCommand(), retentionCommand(), tokenCommand(), linkCommand(), loadCommand(),
		totalsCommand(), namesCommand(),
	}
}

// call is one run of a command that talks to the service.
type call struct {
	*mvdclient.Client
	console
	cmd     *cobra.Command
	addr    string
	options mvdclient.Options
}

// remote gives cmd the flags that all these commands share, and makes it run work.
func remote(cmd *cobra.Command, work func(ctx context.Context, c *call, args []string) error) *cobra.Command {
	c := newCall(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return c.run(func(ctx context.Context) error { return work(ctx, c, args) })
	}
	return cmd
}

// newCall adds the flags that say how to reach the service.
func newCall(cmd *cobra.Command) *call {
	c := &call{cmd: cmd}
	flags := cmd.Flags()
	flags.StringVar(&c.addr, "addr", "", "the service's gRPC `address`, or several with commas (MVD_ADDR; default "+defaultAddr+")")
	flags.StringVar(&c.options.Token, "token", "", "the `token` (MVD_TOKEN, which other users cannot see)")
	flags.StringVar(&c.options.TokenFile, "token-file", "", "a `file` that holds the token (MVD_TOKEN_FILE)")
	flags.BoolVar(&c.options.TLS, "tls", false, "connect with TLS (MVD_TLS)")
	flags.StringVar(&c.options.CAFile, "ca", "", "a PEM `file` of certificates to trust; implies --tls (MVD_CA)")
	return c
}

// run lets work talk to the service, and puts its error into plain words.
func (c *call) run(work func(context.Context) error) (err error) {
	c.out, c.err = c.cmd.OutOrStdout(), c.cmd.ErrOrStderr()
	if err := c.readEnvironment(); err != nil {
		return err
	}
	if c.Client, err = mvdclient.Dial(c.addr, c.options); err != nil {
		return usagef("%w", err)
	}
	defer c.Close()
	if err = work(c.cmd.Context()); err != nil && c.cmd.Context().Err() != nil {
		return errInterrupted
	}
	return c.explain(err)
}

// readEnvironment fills in what the flags left open. The variables are not the
// flags' defaults, or --help would print the token.
func (c *call) readEnvironment() (err error) {
	o := &c.options
	c.addr, o.CAFile = cmp.Or(c.addr, os.Getenv("MVD_ADDR"), defaultAddr), cmp.Or(o.CAFile, os.Getenv("MVD_CA"))
	if o.Token == "" && o.TokenFile == "" {
		o.Token, o.TokenFile = os.Getenv("MVD_TOKEN"), os.Getenv("MVD_TOKEN_FILE")
	}
	if value := os.Getenv("MVD_TLS"); value != "" && !c.cmd.Flags().Changed("tls") {
		if o.TLS, err = strconv.ParseBool(value); err != nil {
			return usagef("MVD_TLS is %q, not true or false", value)
		}
	}
	return nil
}

// explain puts a gRPC status, wherever it is in err, into plain words.
func (c *call) explain(err error) error {
	var rpc interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &rpc) {
		return err
	}
	message := rpc.GRPCStatus().Message()
	switch rpc.GRPCStatus().Code() {
	case codes.Unavailable:
		message = fmt.Sprintf("the service at %s is unavailable: %s", c.addr, message)
		if strings.Contains(message, "server preface") && !c.options.TLS && c.options.CAFile == "" {
			message += "\nIs that its gRPC port, and does it need --tls?"
		}
	case codes.Unauthenticated:
		message += " (see --token, --token-file and MVD_TOKEN)"
	default:
	}
	return errors.New(strings.Replace(err.Error(), rpc.Error(), message, 1))
}

// labelsFlag collects each --label KEY=VALUE. Unlike pflag's map, it leaves commas and quotes alone.
type labelsFlag map[string]string

func addLabels(cmd *cobra.Command, usage string) map[string]string {
	labels := labelsFlag{}
	cmd.Flags().Var(labels, "label", usage+"; may be repeated")
	return labels
}

func (labelsFlag) Type() string   { return "KEY=VALUE" }
func (labelsFlag) String() string { return "" }

func (l labelsFlag) Set(label string) error {
	key, value, found := strings.Cut(label, "=")
	if !found || key == "" {
		return errors.New("a label is KEY=VALUE")
	}
	l[key] = value
	return nil
}
