package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/q3mvd/mvd/catalog"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/internal/access"
	"github.com/q3mvd/mvd/internal/live"
	"github.com/q3mvd/mvd/internal/live/library"
)

const (
	// listedMatches is how many live matches a relay's viewer is shown, and how many others.
	listedMatches = 15
	// loadGrace is how long the node may be behind before the relay's viewers have to leave. Unlike the web page, a game does not come back by itself.
	loadGrace = 5 * time.Second
)

var (
	errTicketEnded = errors.New("was made with an access that has ended")
	errNoTicket    = errors.New("this relay needs a ticket: the match's page has a line to paste into the console")
)

// Library returns the node's matches, for a relay in this process. Its viewers get the same views as callers do.
func (s *Service) Library() library.Library { return relayLibrary{s} }

type relayLibrary struct{ *Service }

// pass is what a relay's viewer may see.
type pass struct {
	*Service
	ticket *ticket // or nil
	// anybody is the caller that the viewer would be on the web with no token.
	anybody *caller
	notice  string

	keptUp time.Time // when Check last found that the node was not behind
}

func (l relayLibrary) Admit(ctx context.Context, password string) (library.Pass, error) {
	p := &pass{Service: l.Service, keptUp: time.Now(), anybody: &caller{is: strangers, view: l.policy.Reader()}}
	if l.config.Public {
		p.anybody.is = visitors
	} else if l.keyring.Open() {
		p.anybody = &caller{is: admins, grant: l.keyring.OpenGrant()}
	}
	refusal := errNoTicket
	t, err := l.openTicket(ctx, strings.TrimSpace(password))
	switch {
	case err == nil:
		p.ticket = t
	case strings.HasPrefix(password, "mvd_"):
		refusal = errors.New("your password is a token, which a relay never takes: revoke it, since the game sends it unencrypted")
		p.notice = "Y" + refusal.Error()[1:] + "."
	case !errors.Is(err, access.ErrForged): // any other password is left over from another server
		refusal = fmt.Errorf("the ticket %w: get a new one", err)
		p.notice = "Your ticket " + err.Error() + ", so you watch as anybody can."
	}
	if p.ticket == nil && p.anybody.among(strangers) {
		return nil, refusal
	}
	if err := l.shedder.check(thresholdOf(p.caller(), heavy)); err != nil {
		return nil, refuse(library.ErrNotYet, "%v", err) // so that the viewer waits
	}
	return p, nil
}

func (p *pass) Notice() string { return p.notice }

// caller returns whom the viewer counts as under load.
func (p *pass) caller() *caller {
	if t := p.ticket; t != nil && t.grant != nil {
		return &caller{is: readers, grant: t.grant}
	}
	return p.anybody
}

func (p *pass) Check() error {
	c := p.caller()
	if c.grant != nil && c.grant.Err() != nil || p.anybody.grant != nil && p.anybody.grant.Err() != nil {
		return errors.New("your access has ended")
	}
	err := p.shedder.check(whenBehind)
	if err == nil {
		p.keptUp = time.Now()
	} else if time.Since(p.keptUp) < loadGrace {
		return nil
	}
	return err
}

// lookUp runs a query in the viewer's turn, and words its error for the viewer.
func (p *pass) lookUp(ctx context.Context, query func() error) error {
	if err := p.turns.lookUp(context.WithValue(ctx, callerKey{}, p.caller()), query); err != nil {
		return errors.New(statusOf(err).Message())
	}
	return nil
}

// viewOf reports false for a match that the viewer may not watch.
func (p *pass) viewOf(m *catalog.Match) (access.View, bool) {
	if p.ticket != nil && p.ticket.matchKey == m.Key {
		return p.ticketView(p.ticket.full, p.ticket.grant), true
	}
	return p.anybody.view, !p.anybody.among(strangers)
}

func (p *pass) Find(ctx context.Context, id string) (library.Match, error) {
	var m *catalog.Match
	var err error
	switch {
	case id == "" && p.ticket == nil:
		found, err := p.list(ctx, true)
		if err != nil {
			return library.Match{}, err
		} else if len(found) == 0 {
			return library.Match{}, library.ErrNotYet
		}
		return found[0], nil
	case id == "" || p.anybody.among(strangers): // who must not learn which other ids there are
		err = p.lookUp(ctx, func() (err error) { m, err = p.parts.Catalog.MatchByKey(ctx, p.ticket.matchKey); return err })
	default:
		err = p.lookUp(ctx, func() (err error) { m, err = p.parts.Catalog.Match(ctx, id); return err })
	}
	if err != nil {
		return library.Match{}, err
	}
	view, allowed := p.viewOf(m)
	if !allowed || id != "" && id != m.ID {
		return library.Match{}, errors.New("your ticket is for another match")
	}
	return relayMatch(m, view)
}

func (p *pass) List(ctx context.Context) ([]library.Match, error) {
	if p.anybody.among(strangers) {
		m, err := p.Find(ctx, "")
		return []library.Match{m}, err
	}
	return p.list(ctx, false)
}

// list returns the newest live matches and then the newest stored ones. With firstOnly, one kind is enough.
func (p *pass) list(ctx context.Context, firstOnly bool) (found []library.Match, err error) {
	for _, state := range []catalog.State{catalog.StateRecording, catalog.StateStored} {
		var page []*catalog.Match
		filter := catalog.Filter{States: []catalog.State{state}, AsOf: p.anybody.view.Latest(), PageSize: listedMatches}
		if err := p.lookUp(ctx, func() (err error) { page, _, err = p.parts.Catalog.List(ctx, filter); return err }); err != nil {
			return nil, err
		}
		for _, m := range page {
			view, _ := p.viewOf(m)
			// A match of which no frame is due yet would only keep a new viewer waiting.
			if listed, err := relayMatch(m, view); err == nil && len(m.Recordings) > 0 && (!firstOnly || view.Wait(m.Recordings[0].StartTime) == 0) {
				found = append(found, listed)
			}
		}
		if firstOnly && len(found) > 0 {
			break
		}
	}
	return found, nil
}

// relayMatch returns what a view shows of a match.
func relayMatch(m *catalog.Match, view access.View) (library.Match, error) {
	if m.State == catalog.StateCancelled {
		return library.Match{}, library.ErrGone
	}
	m = view.Match(m)
	// Until it is stored, a match that has ended can still get frames and maps.
	out := library.Match{ID: m.ID, Key: m.Key, View: library.View(view), Live: !m.State.Final()}
	for _, r := range m.Recordings {
		out.Maps = append(out.Maps, library.Map{Number: r.Number, Name: r.Map})
	}
	return out, nil
}

func (l relayLibrary) match(ctx context.Context, key string) (*catalog.Match, error) {
	m, err := l.parts.Catalog.MatchByKey(ctx, key)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, library.ErrGone
	}
	return m, err
}

func (l relayLibrary) Refresh(ctx context.Context, known library.Match) (library.Match, error) {
	m, err := l.match(ctx, known.Key)
	if err != nil {
		return library.Match{}, err
	}
	return relayMatch(m, access.View(known.View))
}

func (l relayLibrary) Open(ctx context.Context, known library.Match, number int) (library.Recording, error) {
	m, err := l.match(ctx, known.Key)
	if err != nil {
		return nil, err
	}
	view := access.View(known.View)
	recording, err := view.Recording(m, number)
	if errors.Is(err, access.ErrNotYet) && slices.ContainsFunc(known.Maps, func(r library.Map) bool { return r.Number == number }) && m.Recording(number) != nil {
		return live.Sources{Files: l.files, Spool: l.parts.Spool}.Open(ctx, m, m.Recording(number), view), nil
	} else if err != nil {
		return nil, err
	}
	file, err := l.files.Open(ctx, m, recording)
	if err != nil {
		return nil, err
	}
	src, err := demo.NewSource(file, file.Size())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return library.Opened(view.Source(src), file), nil
}
