package service

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func (a api) ListServers(ctx context.Context, _ *mvdv1.ListServersRequest) (*mvdv1.ListServersResponse, error) {
	fleet, err := a.parts.Recorder.Servers(ctx)
	if err != nil {
		return nil, err
	}
	response := new(mvdv1.ListServersResponse)
	for _, s := range fleet {
		view := &mvdv1.Server{
			ServerId: s.ID, Connected: s.Connected(), Node: s.Node, Client: s.Client, Map: s.Map,
			Players: viewPlayers(s.Players), MatchId: s.MatchID,
			Backlog: count(s.Backlog), LostFrames: count(s.LostFrames), LastSeenTime: timestamp(s.LastSeen),
		}
		if !s.LastFrame.IsZero() {
			view.LastFrameAge = durationpb.New(max(time.Since(s.LastFrame), 0).Round(time.Millisecond))
		}
		response.Servers = append(response.Servers, view)
	}
	return response, nil
}

func (a api) CreateToken(ctx context.Context, r *mvdv1.CreateTokenRequest) (*mvdv1.CreateTokenResponse, error) {
	if c := callerOf(ctx); c.tokenID() == "" && !c.addr.IsLoopback() {
		return nil, refuse(errDenied, `the first token is made on the service's own machine: run "mvd-server token" there`)
	}
	delay, err := delayOf(r.GetDelay())
	if err != nil {
		return nil, err
	}
	want := catalog.Token{Name: r.GetName(), Role: catalog.Role(nameOf(r.GetRole())), ServerID: r.GetServerId(), Delay: delay}
	t, secret, err := access.CreateToken(ctx, a.parts.Catalog, want)
	if err != nil {
		return nil, err
	}
	a.keyring.Note(t)
	a.parts.Log.InfoContext(ctx, "made a token", "id", t.ID, "name", t.Name, "role", t.Role)
	return &mvdv1.CreateTokenResponse{Token: viewToken(t), Secret: secret}, nil
}

func (a api) ListTokens(ctx context.Context, _ *mvdv1.ListTokensRequest) (*mvdv1.ListTokensResponse, error) {
	tokens, err := a.parts.Catalog.Tokens(ctx)
	response := new(mvdv1.ListTokensResponse)
	for _, t := range tokens {
		response.Tokens = append(response.Tokens, viewToken(t))
	}
	return response, err
}

func (a api) RevokeToken(ctx context.Context, r *mvdv1.RevokeTokenRequest) (*mvdv1.RevokeTokenResponse, error) {
	t, err := access.RevokeToken(ctx, a.parts.Catalog, r.GetTokenId())
	if err != nil {
		return nil, err
	}
	a.keyring.Note(t)
	a.parts.Log.InfoContext(ctx, "revoked a token", "id", t.ID, "name", t.Name, "role", t.Role)
	return &mvdv1.RevokeTokenResponse{Token: viewToken(t)}, nil
}

func viewToken(t *catalog.Token) *mvdv1.Token {
	view := &mvdv1.Token{
		TokenId: t.ID, Name: t.Name, Role: enumOf[mvdv1.Role](t.Role), ServerId: t.ServerID,
		CreateTime: timestamp(t.CreateTime), RevokeTime: timestamp(t.RevokeTime),
	}
	if t.Delay != nil {
		view.Delay = durationpb.New(*t.Delay)
	}
	return view
}

func (a api) ApplyRetention(ctx context.Context, r *mvdv1.ApplyRetentionRequest) (*mvdv1.ApplyRetentionResponse, error) {
	if a.parts.Archive.DryRun && !r.GetDryRun() {
		return nil, refuse(errNotYet, "retain-dry-run is on, so the service deletes nothing: ask for a dry run, or turn that off")
	}
	ids, bytes, err := a.parts.Archive.Expire(ctx, r.GetDryRun())
	return &mvdv1.ApplyRetentionResponse{MatchIds: ids, SizeBytes: size(bytes)}, err
}
