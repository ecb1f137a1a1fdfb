package service

import (
	"context"
	"errors"
	"math"
	"net/netip"

	"github.com/q3mvd/mvd/internal/access"
)

// caller is who makes a call.
type caller struct {
	is audience // one kind
	// grant is nil for visitors and strangers, and refusal says why. A caller with a link to a download has the
	// grant of the link's issuer, if there is one.
	grant   *access.Grant
	refusal error
	view    access.View
	link    link // if the caller came with one
	addr    netip.Addr
	baseURL string // how this caller reaches the HTTP port
}

type callerKey struct{}

// callerOf returns the caller that [Service.identify] found.
func callerOf(ctx context.Context) *caller {
	if c, ok := ctx.Value(callerKey{}).(*caller); ok {
		return c
	}
	return &caller{is: strangers, refusal: access.ErrMissing, view: access.View{Delay: math.MaxInt64, Public: true}}
}

// identify notes the caller in ctx. host is its name for the HTTP port, if known.
func (s *Service) identify(ctx context.Context, secret, remote, host string) context.Context {
	c := &caller{is: strangers, addr: addressOf(remote), baseURL: s.baseURL(host)}
	switch c.grant, c.refusal = s.keyring.Check(ctx, secret, func() error { return s.limits.mayQueryToken(c) }); {
	case c.grant != nil:
		c.is = audiences[c.grant.Role]
	case s.config.Public && errors.Is(c.refusal, access.ErrMissing):
		c.is = visitors
	}
	c.view = s.policy.View(c.grant)
	return context.WithValue(ctx, callerKey{}, c)
}

func addressOf(remote string) netip.Addr {
	from, _ := netip.ParseAddrPort(remote) // all callers with no address count as one
	return from.Addr().Unmap()
}

// among reports whether the caller is in an audience.
func (c *caller) among(who audience) bool { return c.is&who != 0 }

// yields reports whether the caller is one of those who can come in crowds. They get a limited share of the node.
func (c *caller) yields() bool { return !c.among(insiders | servers) }

// pool returns the kind of caller whose share of the node this one uses.
func (c *caller) pool() audience {
	switch {
	case c.among(guests):
		return visitors
	case c.among(overlays):
		return readers
	}
	return c.is
}

// tokenID is empty if the caller has no token.
func (c *caller) tokenID() string {
	if c.grant == nil || c.among(linkUsers) {
		return ""
	}
	return c.grant.ID
}

// account names what the caller's calls are counted against.
func (c *caller) account() string {
	if id := c.tokenID(); id != "" {
		return id
	}
	if c.addr.Is6() { // one subscriber has a whole network
		return netip.PrefixFrom(c.addr, 64).Masked().String()
	}
	return c.addr.String()
}

// actsFor refuses a game server's token that is another server's.
func (c *caller) actsFor(serverID string) error {
	if c.among(servers) && c.grant.ServerID != serverID {
		return refuse(errDenied, "this token is for server %q only", c.grant.ServerID)
	}
	return nil
}
