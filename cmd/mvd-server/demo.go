package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/q3mvd/mvd/catalog"
	mvdclient "github.com/q3mvd/mvd/clients/go"
	"github.com/q3mvd/mvd/clients/go/playback"
	"github.com/q3mvd/mvd/cmd/mvd-server/internal/sample"
	"github.com/q3mvd/mvd/service"
)

const demoID = "demo"

// runDemo streams the bundled match into the service as a game server would,
// unless an earlier start has, and says where it is.
func runDemo(ctx context.Context, out io.Writer, api *service.Service, cat *catalog.Catalog, tv string) error {
	id := demoID
	m, err := cat.Match(ctx, id)
	if err == nil && m.State != catalog.StateStored { // an earlier one was interrupted
		id, err = demoID+time.Now().Format("-20060102-150405"), catalog.ErrNotFound
	}
	if errors.Is(err, catalog.ErrNotFound) {
		err = streamSample(ctx, api.GRPCAddr().String(), id)
	}
	if err != nil {
		return fmt.Errorf("demo: %w", err)
	}
	_, err = fmt.Fprintf(out, `
The demo match is stored, and the service is running. Ctrl-C stops it.

  Watch it      %[1]s/matches/%[2]s
  In OpenArena  /connect %[3]s
  As JSON       %[1]s/v1/matches/%[2]s
  Download it   %[1]s/v1/matches/%[2]s/recordings/1

`, api.URL(), url.PathEscape(id), tv)
	return err
}

func streamSample(ctx context.Context, addr, matchID string) error {
	source, err := sample.Open()
	if err != nil {
		return err
	}
	client, err := mvdclient.Dial(addr, mvdclient.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = playback.Play(ctx, client, source, playback.Options{ServerID: demoID, MatchID: matchID, ConnectLimit: time.Minute})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// checkDemo refuses to start the demo on a league's real service.
func checkDemo(ctx context.Context, cat *catalog.Catalog) error {
	tokens, err := cat.Tokens(ctx)
	if len(tokens) > 0 {
		return errors.New("demo: this catalog has tokens: give the demo a folder of its own with --data")
	}
	return err
}
