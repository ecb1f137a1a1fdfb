package service

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/internal/access"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

func (a api) CreateLink(ctx context.Context, r *mvdv1.CreateLinkRequest) (*mvdv1.CreateLinkResponse, error) {
	m, err := a.findMatch(ctx, r.GetMatchId())
	if err != nil {
		return nil, err
	}
	c := callerOf(ctx)
	delay, err := delayOf(r.GetDelay())
	switch {
	case err != nil:
		return nil, err
	case !r.GetOverlay() && !c.among(staff):
		return nil, refuse(errDenied, "a token with the role %s can make only a link to the overlay", c.grant.Role)
	case delay == nil || *delay == c.view.Delay && c.view.Public: // a reader's link follows the live delay as the reader does
		delay = c.grant.Delay
	case *delay < c.view.Delay:
		return nil, refuse(errDenied, "the link's delay cannot be less than this token's, which is %v", c.view.Delay)
	}
	l, err := access.CreateLink(ctx, a.parts.Catalog, catalog.Link{
		MatchID: m.ID, MatchKey: m.Key, Overlay: r.GetOverlay(), Delay: delay, Name: r.GetName(), Issuer: a.issuerFor(c),
	})
	if err != nil {
		return nil, err
	}
	return &mvdv1.CreateLinkResponse{Link: a.viewLink(ctx, l)}, nil
}

func (a api) ListLinks(ctx context.Context, r *mvdv1.ListLinksRequest) (*mvdv1.ListLinksResponse, error) {
	m, err := a.parts.Catalog.Match(ctx, r.GetMatchId())
	if err != nil {
		return nil, err
	}
	response := new(mvdv1.ListLinksResponse)
	for _, part := range m.AllParts() {
		links, err := a.parts.Catalog.LinksTo(ctx, part.Key)
		if err != nil {
			return nil, err
		}
		for _, l := range links {
			if callerOf(ctx).manages(l) {
				response.Links = append(response.Links, a.viewLink(ctx, l))
			}
		}
	}
	return response, nil
}

func (a api) RevokeLink(ctx context.Context, r *mvdv1.RevokeLinkRequest) (*mvdv1.RevokeLinkResponse, error) {
	l, err := a.parts.Catalog.LinkByID(ctx, r.GetLinkId())
	if err != nil {
		return nil, err
	}
	if !callerOf(ctx).manages(l) {
		return nil, refuse(errDenied, "only a bot, an admin or the token that made a link can revoke it")
	}
	if l, err = a.keyring.RevokeLink(ctx, l.ID); err != nil {
		return nil, err
	}
	a.parts.Log.InfoContext(ctx, "revoked a link", "id", l.ID, "name", l.Name, "match", l.MatchID)
	return &mvdv1.RevokeLinkResponse{Link: a.viewLink(ctx, l)}, nil
}

// PageURL returns a lasting link to a match's page, for people with no token. Where reading is not public, that is
// the service's own link with this name. Once somebody has revoked that, it returns "".
func (s *Service) PageURL(ctx context.Context, m *catalog.Match, name string) (string, error) {
	if s.config.Public {
		return s.URL() + pagePath(m.ID), nil
	}
	links, err := s.parts.Catalog.LinksTo(ctx, m.Key)
	revoked := func(l *catalog.Link) bool {
		return l.Issuer == access.NoIssuer && l.Name == name && !l.RevokeTime.IsZero()
	}
	if err != nil || slices.ContainsFunc(links, revoked) {
		return "", err
	}
	l, err := access.CreateLink(ctx, s.parts.Catalog, catalog.Link{MatchID: m.ID, MatchKey: m.Key, Name: name, Issuer: access.NoIssuer})
	if err != nil {
		return "", err
	}
	return s.guestURL(s.URL(), l), nil
}

// manages reports whether the caller may see and revoke a link.
func (c *caller) manages(l *catalog.Link) bool { return c.among(staff) || l.Issuer == c.tokenID() }

func (s *Service) viewLink(ctx context.Context, l *catalog.Link) *mvdv1.Link {
	view := &mvdv1.Link{
		LinkId: l.ID, MatchId: l.MatchID, Overlay: l.Overlay, Name: l.Name, Delay: durationpb.New(s.policy.Behind(l.Delay).Delay),
		CreateTime: timestamp(l.CreateTime), RevokeTime: timestamp(l.RevokeTime),
	}
	if l.Issuer != access.NoIssuer && l.Issuer != access.OpenIssuer {
		view.TokenId = l.Issuer
	}
	if _, err := s.issuerOf(ctx, link{issuer: l.Issuer}); err == nil && l.RevokeTime.IsZero() {
		view.Url = s.guestURL(callerOf(ctx).baseURL, l)
	}
	return view
}

// delayOf returns nil for a field that is absent.
func delayOf(field *durationpb.Duration) (delay *time.Duration, err error) {
	if field != nil {
		delay = new(time.Duration)
		*delay, err = durationOf("delay", field)
	}
	return delay, err
}
