package service

import (
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/catalog"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
	"github.com/q3mvd/mvd/recorder"
)

func (a api) StartMatch(ctx context.Context, r *mvdv1.StartMatchRequest) (*mvdv1.StartMatchResponse, error) {
	order := recorder.Order{ServerID: r.GetServerId(), MatchID: r.GetMatchId(), Labels: r.GetLabels()}
	order.Statement = statementOf(ctx, r.GetTeams(), r.GetRedSides(), nil)
	if r.GetPreRoll() != nil {
		preRoll, err := durationOf("preRoll", r.GetPreRoll())
		if err != nil {
			return nil, err
		}
		order.PreRoll = &preRoll
	}
	m, err := a.parts.Recorder.Start(ctx, order)
	if red, blue := r.GetTeams().GetRed(), r.GetTeams().GetBlue(); err == nil && strings.TrimSpace(red) != "" && !m.Scorebook.HasNamed(red, blue) {
		m, err = a.nameStarted(ctx, m, order.Statement)
	}
	if err != nil {
		return nil, err
	}
	return &mvdv1.StartMatchResponse{Match: a.view(ctx, m)}, nil
}

// nameStarted is for a start that has found its id in use by a match without its teams. If that match is running and
// has no names, it is the one meant. Otherwise the caller means another, and must not think that it is being recorded.
func (s *Service) nameStarted(ctx context.Context, m *catalog.Match, said catalog.Statement) (*catalog.Match, error) {
	if m.Scorebook.Teams()[0] != "" || !m.Progress.Until.IsZero() {
		return nil, refuse(catalog.ErrExists, "match %q already exists, and not with these teams: choose another id, or name its teams with an update", m.ID)
	}
	return s.parts.Recorder.Update(ctx, m.ID, recorder.Edit{Statement: said})
}

func (a api) StopMatch(ctx context.Context, r *mvdv1.StopMatchRequest) (*mvdv1.StopMatchResponse, error) {
	m, err := a.parts.Recorder.Stop(ctx, r.GetMatchId(), r.GetDiscard())
	if err != nil {
		return nil, err
	}
	return &mvdv1.StopMatchResponse{Match: a.view(ctx, m)}, nil
}

func (a api) UpdateMatch(ctx context.Context, r *mvdv1.UpdateMatchRequest) (*mvdv1.UpdateMatchResponse, error) {
	edit := recorder.Edit{Labels: r.GetLabels(), RemoveLabels: r.GetRemoveLabels(), Hold: r.Hold}
	edit.Statement = statementOf(ctx, r.GetTeams(), r.GetRedSides(), r.GetCorrection())
	m, err := a.parts.Recorder.Update(ctx, r.GetMatchId(), edit)
	if err != nil {
		return nil, err
	}
	return &mvdv1.UpdateMatchResponse{Match: a.view(ctx, m)}, nil
}

func (a api) DeleteMatch(ctx context.Context, r *mvdv1.DeleteMatchRequest) (*mvdv1.DeleteMatchResponse, error) {
	return &mvdv1.DeleteMatchResponse{}, a.parts.Recorder.Delete(ctx, r.GetMatchId())
}

func (a api) GetMatch(ctx context.Context, r *mvdv1.GetMatchRequest) (*mvdv1.GetMatchResponse, error) {
	m, err := a.parts.Catalog.Match(ctx, r.GetMatchId())
	if err != nil {
		return nil, err
	}
	if err := callerOf(ctx).actsFor(m.ServerID); err != nil {
		return nil, err
	}
	return &mvdv1.GetMatchResponse{Match: a.view(ctx, m)}, nil
}

// findMatch looks a match up in the caller's turn.
func (s *Service) findMatch(ctx context.Context, id string) (m *catalog.Match, err error) {
	err = s.turns.lookUp(ctx, func() (err error) {
		m, err = s.parts.Catalog.Match(ctx, id)
		return err
	})
	return m, err
}

func (a api) ListMatches(ctx context.Context, r *mvdv1.ListMatchesRequest) (*mvdv1.ListMatchesResponse, error) {
	filter, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	c := callerOf(ctx)
	filter.AsOf, filter.PageSize, filter.PageToken = c.view.Latest(), int(r.GetPageSize()), r.GetPageToken()
	page, next, err := a.parts.Catalog.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	response := &mvdv1.ListMatchesResponse{NextPageToken: next}
	for _, m := range page {
		response.Matches = append(response.Matches, a.describe(ctx, c, c.view.MatchAsOf(m, filter.AsOf)))
	}
	return response, nil
}

// search is a request with the filters of ListMatches.
type search interface {
	GetServerId() string
	GetState() []mvdv1.MatchState
	GetMap() string
	GetPlayer() string
	GetSearch() string
	GetLabel() []string
	GetSince() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
}

func filterOf(r search) (f catalog.Filter, err error) {
	f = catalog.Filter{ServerID: r.GetServerId(), Map: r.GetMap(), Player: r.GetPlayer(), Search: r.GetSearch(), Labels: r.GetLabel()}
	for _, state := range r.GetState() {
		name := nameOf(state)
		if name == "" {
			return f, refuse(errInvalid, "state %v is not a state of a match", state)
		}
		f.States = append(f.States, catalog.State(name))
	}
	if f.Since, err = timeOf("since", r.GetSince()); err != nil {
		return f, err
	}
	f.Until, err = timeOf("until", r.GetUntil())
	return f, err
}

// timeOf returns zero for a field that is absent.
func timeOf(field string, t *timestamppb.Timestamp) (time.Time, error) {
	if t == nil {
		return time.Time{}, nil
	}
	if !t.IsValid() {
		return time.Time{}, refuse(errInvalid, "%s is not a valid time", field)
	}
	return t.AsTime(), nil
}

// durationOf returns zero for a field that is absent.
func durationOf(field string, d *durationpb.Duration) (time.Duration, error) {
	if d != nil && (!d.IsValid() || d.AsDuration() < 0) {
		return 0, refuse(errInvalid, "%s must be a duration of zero or more", field)
	}
	return d.AsDuration(), nil
}
