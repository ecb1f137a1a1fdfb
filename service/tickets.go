package service

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/internal/access"
	mvdv1 "github.com/q3mvd/mvd/proto/mvd/v1"
)

// ticketTime is how long a ticket lets a viewer in. It is short, since a client sends it in
// the clear, and again to the next server that it joins. A viewer who is in may stay.
const ticketTime = 5 * time.Minute

// ticket lets whoever has it watch one match on the relay, until the access that it was made with ends.
type ticket struct {
	matchKey string
	full     bool
	grant    *access.Grant // or nil, if the public made it
}

func (a api) CreateTicket(ctx context.Context, r *mvdv1.CreateTicketRequest) (*mvdv1.CreateTicketResponse, error) {
	c := callerOf(ctx)
	m, err := a.parts.Catalog.Match(ctx, r.GetMatchId())
	switch {
	case err != nil:
		return nil, err
	case a.config.TV == "":
		return nil, refuse(errNotYet, "this node has no relay: start it with --tv")
	case r.GetFull() && c.view != (access.View{}):
		return nil, refuse(errDenied, "only a referee's, a bot's or an admin's token can make a ticket with no delay and with private text")
	}
	view, expiry := a.ticketView(r.GetFull(), c.grant), time.Now().Add(ticketTime).Truncate(time.Second)
	sealed, address := a.sealer.Seal(access.ForTicket, expiry, m.Key, strconv.FormatBool(r.GetFull()), a.issuerFor(c)), a.relayAddress(c)
	return &mvdv1.CreateTicketResponse{
		Command: "/password " + sealed + "; connect " + address, Ticket: sealed, Address: address,
		ExpireTime: timestamppb.New(expiry), Delay: durationpb.New(view.Delay), Full: r.GetFull(),
	}, nil
}

func (s *Service) ticketView(full bool, issuer *access.Grant) access.View {
	if full {
		return access.View{}
	}
	return s.policy.Public(issuer)
}

// openTicket returns an error that is worded to follow "the ticket".
func (s *Service) openTicket(ctx context.Context, text string) (*ticket, error) {
	fields, err := s.sealer.Open(access.ForTicket, text, 3)
	if err != nil {
		return nil, err
	}
	t := &ticket{matchKey: fields[0], full: fields[1] == "true"}
	if t.grant, err = s.issuerOf(ctx, link{issuer: fields[2]}); err != nil || t.grant == nil && !s.config.Public {
		return nil, errTicketEnded
	}
	return t, nil
}

// hostText matches what can stand in a line for the game's console, where a semicolon begins another command.
var hostText = regexp.MustCompile(`^[\w.:-]+$`)

// relayAddress returns what a caller's game has to connect to.
func (s *Service) relayAddress(c *caller) string {
	host, port, _ := net.SplitHostPort(cmp.Or(s.config.TVName, s.config.TV)) // both are checked as settings
	if addr, err := netip.ParseAddr(host); host == "" || err == nil && addr.IsUnspecified() {
		if site, err := url.Parse(c.baseURL); err == nil {
			host = site.Hostname()
		}
	}
	if host == "localhost" || !hostText.MatchString(host) { // to the game, localhost is a server in its own process
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}
